#!/bin/sh
# configure-base.sh BUILD_FOLDER: runs as root inside the new Debian tree, once its packages are installed.
set -eu
build=$1
state=/var/lib/lanekeep
mkdir -p $state /mnt/lima-cidata /usr/local/libexec/lanekeep /usr/lib/lanekeep

# The lock comes from the very files that were installed, and must cover every package.
for deb in /var/cache/apt/archives/*.deb "$build"/debs/*.deb; do
  [ -f "$deb" ] || continue
  # shellcheck disable=SC2016 # dpkg-deb expands these.
  echo "$(dpkg-deb -W --showformat='${Package} ${Version}' "$deb") sha256:$(sha256sum <"$deb" | cut -c 1-64)"
done | sort -u >$state/packages
# shellcheck disable=SC2016
if [ "$(dpkg-query -W -f '${Package} ${Version}\n' | sort)" != "$(cut -d ' ' -f 1,2 $state/packages | sort)" ]; then
  echo "E: apt kept no copy of some packages, so they cannot be locked; use an http or https mirror" >&2
  exit 1
fi
rm -rf "$build"

# The homes are out of the way of /home and /root, where a work tree may have to go.
useradd --uid 1000 --create-home --home-dir $state/admin --shell /bin/bash --password '*' lima
useradd --uid 1001 --create-home --home-dir $state/agent --shell /bin/sh --password '*' agent
usermod --shell /bin/sh --password '*' root
chmod 700 $state/admin $state/agent
chmod 755 /root
install -d -o agent -g agent -m 700 $state/lane $state/transfer
install -d -o agent -g agent /work

# Lima's own readiness checks call sudo. No other account may even run it.
echo 'lima ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/lima
dpkg-statoverride --update --add root lima 4750 /usr/bin/sudo

# With a diversion, an upgrade of git puts its program beside the shim and not over it.
dpkg-divert --quiet --local --rename --divert /usr/lib/lanekeep/git --add /usr/bin/git
ln -s ../local/libexec/lanekeep/git /usr/bin/git

printf '127.0.0.1 localhost lane\n::1 localhost\n' >/etc/hosts
rm -f /etc/ssh/ssh_host_*

# tiny-initramfs cannot load compressed modules, and the others are slow to unpack under emulation.
kernel=$(ls /lib/modules)
find "/lib/modules/$kernel/" \( -name 'virtio*.xz' -o -name '*failover*.xz' -o -name 'scsi_[mc]o*.xz' \
  -o -name 'sr_mod*.xz' -o -name 'cdrom*.xz' -o -name 'isofs*.xz' -o -name 'ext4*.xz' -o -name 'jbd2*.xz' \
  -o -name 'mbcache*.xz' -o -name 'crc*.xz' \) -exec unxz {} +
depmod "$kernel"
mktirfs -o /boot/lane-initrd -m no -M no --include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 "$kernel"
