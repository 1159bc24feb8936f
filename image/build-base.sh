#!/usr/bin/env bash
# build-base.sh OUT ARCH [PACKAGE | /path/to/FILE.deb]...
# The slow half of a guest image: Debian, without lanekeep's own files. `lane image build` runs this and
# caches what it leaves in OUT: kernel, initrd, disk (ext4 in qcow2) and packages (name, version and digest).
# OUT/pins, if present, holds apt preferences. A line that starts with "step: " is progress.
# shellcheck disable=SC2016 # mmdebstrap runs its hooks through a shell, with the new root as $1.
set -euo pipefail
umask 022
export PATH=$PATH:/usr/sbin:/sbin LC_ALL=C
here=$(dirname "$(readlink -f "$0")")
out=$1 arch=$2
shift 2
readonly suite=bookworm

die() {
  echo "E: $*" >&2
  exit 1
}

known_to_apt() { apt-get indextargets --format '$(REPO_URI)' "$@" 2>/dev/null | sed -n 1p; }

# With no mirror named, as on Ubuntu, mmdebstrap takes its own default, with the security updates.
sources=()
mirror=${LANEKEEP_DEBIAN_MIRROR:-$(known_to_apt 'Origin: Debian' 'Label: Debian')}
if [ -n "$mirror" ]; then
  sources=("deb $mirror $suite main" "deb $mirror $suite-updates main")
  security=$(known_to_apt 'Origin: Debian' 'Label: Debian-Security')
  [ -z "$security" ] || sources+=("deb $security $suite-security main")
fi
for scheme in http https; do
  proxy=$(apt-config dump --format '%v' --no-empty "Acquire::$scheme::Proxy" | grep '^[a-z0-9]*://' || true)
  [ -z "$proxy" ] || export "${scheme}_proxy=$proxy"
done
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
[ -r $keyring ] || die "Debian's signing keys are missing; run: sudo apt-get install debian-archive-keyring"

if [ "$EUID" != 0 ] && ! grep -qE "^($(id -un)|$EUID):" /etc/subuid 2>/dev/null; then
  die "$(id -un) has no range in /etc/subuid; run: sudo usermod --add-subuids 200000-265535" \
    "--add-subgids 200000-265535 $(id -un)"
fi

# The backports kernel has Landlock ABI 6, where Debian 12's own has 2.
packages=("linux-image-cloud-$arch/$suite-backports" tiny-initramfs kmod xz-utils mount iproute2 e2fsprogs
  openssh-server sudo git ca-certificates procps less)

# Without root, mmdebstrap works under other user ids, which may not reach OUT.
WORK=$(mktemp -d /var/tmp/lanekeep-image-XXXXXX)
export WORK TMPDIR=$WORK
trap 'find "$WORK" -xdev -type d ! -writable -user "$EUID" -exec chmod u+w {} + 2>/dev/null || true
  rm -rf --one-file-system "$WORK"' EXIT
trap 'exit 1' TERM INT HUP
chmod 755 "$WORK"
install -m 644 "$here/configure-base.sh" "$WORK"
touch "$out/pins"
install -m 644 "$out/pins" "$WORK"
mkdir "$WORK/debs"
hooks=()
for package; do
  if [[ $package = /* ]]; then
    install -m 644 "$package" "$WORK/debs/${#packages[@]}.deb"
    package=$WORK/debs/${#packages[@]}.deb
    hooks=(--setup-hook='mkdir -p "$1$WORK" && cp -r "$WORK/debs" "$1$WORK"')
  fi
  packages+=("$package")
done

# As root, mmdebstrap mounts /proc and /sys in the host's own namespace, and leaves them if it is interrupted.
apart=()
if [ "$EUID" = 0 ] && unshare --mount true 2>/dev/null; then apart=(unshare --mount); fi

echo "step: fetching Debian $suite for $arch"
"${apart[@]}" mmdebstrap --variant=essential --architectures="$arch" --keyring=$keyring --skip=essential/unlink \
  "${packages[@]/#/--include=}" "${hooks[@]}" \
  --aptopt='Acquire::Retries "3"' --aptopt='APT::Keep-Downloaded-Packages "true"' \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,info,locale}'/*' \
  --dpkgopt='path-include=/usr/share/doc/*/copyright' \
  --setup-hook='cp "$WORK/pins" "$1/etc/apt/preferences.d/lanekeep"' \
  --setup-hook="sed -n 's/ $suite main\$/ $suite-backports main/p' \"\$1/etc/apt/sources.list\" \
    >\"\$1/etc/apt/sources.list.d/backports.list\"" \
  --extract-hook='echo "step: installing the essential packages" >&2' \
  --essential-hook='echo "step: installing the kernel, git and the other packages" >&2' \
  --customize-hook='echo "step: configuring the guest" >&2' \
  --customize-hook='env -i PATH=/usr/sbin:/usr/bin chroot "$1" sh -s "$WORK" <"$WORK/configure-base.sh"' \
  $suite "$WORK/root.tar" "${sources[@]}"

echo "step: making the disk"
# fakeroot keeps the owners and the setuid bits on their way from the archive to the file system.
fakeroot bash -ec '
  mkdir "$WORK/root" && cd "$WORK/root"
  tar -xpf ../root.tar --numeric-owner --exclude="./dev/*"
  cat boot/vmlinuz-* >"$1/kernel"
  cat boot/lane-initrd >"$1/initrd"
  cat var/lib/lanekeep/packages >"$1/packages"
  rm -rf boot/* vmlinuz* initrd.img* etc/apt/sources.list* etc/apt/apt.conf.d/*mmdebstrap etc/apt/preferences.d/*
  echo lane >etc/hostname
  : >etc/resolv.conf
  size=$(($(du -sm . | cut -f 1) * 5 / 4 + 300))
  mke2fs -q -t ext4 -b 4096 -i 16384 -m 1 -J size=32 -N $(($(find . | wc -l) + size * 64)) \
    -E root_owner=0:0 -d . ../disk ${size}M >/dev/null' - "$out"
qemu-img convert -f raw -O qcow2 "$WORK/disk" "$out/disk"
rm "$out/pins"
