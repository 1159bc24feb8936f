#!/usr/bin/env bash
# build-in-container.sh ENGINE OUT ARCH [PACKAGE | /path/to/FILE.deb]...
# build-base.sh, for a host that has no apt, such as a Mac. It runs in a Debian container of docker's or podman's,
# which is given no mount and no privilege: the files go in and out as archives. It must suit a Mac's bash 3.2.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
engine=$1 out=$2 arch=$3
shift 3

mkdir "$out/in"
cp "$here/build-base.sh" "$here/configure-base.sh" "$out/in"
mv "$out/pins" "$out/in"
words=("$arch")
for package; do
  if [[ $package = /* ]]; then
    cp "$package" "$out/in/${#words[@]}.deb"
    package=/in/${#words[@]}.deb
  fi
  words+=("$package")
done

# A container's first process gets only the signals that it traps. With no privilege there is no /proc in the new
# system, so tiny-initramfs is told not to look at the hardware.
# shellcheck disable=SC2016 # The container's bash expands it.
inside='trap "exit 1" TERM INT HUP
  mkdir /in /out && tar -x --no-same-owner -C /in && cp /in/pins /out
  {
    [ -z "${LANEKEEP_DEBIAN_MIRROR-}" ] || sed -i "s|^URIs: .*/debian$|URIs: $LANEKEEP_DEBIAN_MIRROR|" /etc/apt/sources.list.d/*.sources
    apt-get update --error-on=any
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends mmdebstrap fakeroot e2fsprogs qemu-utils
    AUTO_MODULES=no MICROCODE=no bash /in/build-base.sh /out "$@"
  } >&2 &
  wait $!
  tar -c -C /out kernel initrd disk packages'

echo "step: starting a Debian container with $engine"
# A Mac's tar would add a file of attributes beside each.
COPYFILE_DISABLE=1 tar -c -f - -C "$out/in" . |
  "$engine" run --rm --interactive --platform "linux/$arch" --env LANEKEEP_DEBIAN_MIRROR --env http_proxy \
    --env https_proxy --env no_proxy docker.io/library/debian:12 bash -ec "$inside" - "${words[@]}" |
  tar -x -o -f - -C "$out" kernel initrd disk packages || {
  echo "E: the container failed; see that \`$engine info\` works, and that it can pull debian:12" >&2
  exit 1
}
rm -r "$out/in"
