#!/usr/bin/env bash
# build.sh ROOT VERSION MAINTAINER OUT
# Arranges the install in ROOT/usr as Debian wants it, and packs it as a .deb in the folder OUT.
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=packaging/common.sh
. "$here/../common.sh"
root=$1 version=$2 maintainer=$3 out=$4
architecture=$(dpkg --print-architecture)
share=$root/usr/share
doc=$share/doc/lanekeep

commas() { paste -sd , | sed 's/, */, /g'; }

dependencies() {
  local programs library package
  mapfile -t programs < <(dynamic_programs "$root/usr")
  # dpkg-shlibdeps insists on a source package around it.
  mkdir "$root/debian" && touch "$root/debian/control"
  (cd "$root" && dpkg-shlibdeps -O --warnings=0 "${programs[@]}") | sed 's/^shlibs:Depends=//'
  rm -r "$root/debian"
  for library in $(loaded_libraries); do
    package=$(owner_of "$library")
    echo "${package%:*}"
  done
  printf '%s\n' git ca-certificates
}

vm_packages() { (cd "$here/../.." && bash -c '. scripts/setup.sh && packages_in vm'); }

mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
gzip -9 --no-name "$share"/man/man1/*
grep -rlZ '^#!' "$share/lanekeep" | xargs -0 chmod 755
ln -sf ../../common-licenses/Apache-2.0 "$doc/LICENSE"
install -m 644 "$here/copyright" "$doc"
install -D -m 644 "$here/lintian-overrides" "$share/lintian/overrides/lanekeep"
gzip -9 --no-name >"$doc/changelog.gz" <<END
lanekeep ($version) stable; urgency=medium

  * Release $version. The git history has the changes.

 -- $maintainer  $(date --utc --rfc-email --date "@$SOURCE_DATE_EPOCH")
END

mkdir "$root/DEBIAN"
depends=$(dependencies | commas)
recommends="$(vm_packages | commas), libvterm0"
cat >"$root/DEBIAN/control" <<END
Package: lanekeep
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: $depends
Recommends: $recommends
Built-Using: $(awk -F '\t' '$1 == "static" { sub(/=/, " (= ", $3); print $3 ")" }' "$doc/third-party/INDEX" | sort -u | commas)
Section: devel
Priority: optional
Description: run a coding agent behind an enforced boundary
 lanekeep runs a command in a lane: no commit or push, no key read, no file
 touched outside the task, and no call home. It enforces that with the Linux
 kernel or in a disposable VM, and judges the result on the host.
 .
 A lane in a VM also needs the recommended packages, and Lima 2.0 or later.
END
install -m 755 "$here/postinst" "$here/prerm" "$root/DEBIAN"
echo 'interest-noawait /etc/apparmor.d/abi' >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"

file=$out/lanekeep_${version}_$architecture.deb
dpkg-deb --root-owner-group -z3 --build "$root" "$file" >/dev/null
echo "$file"
