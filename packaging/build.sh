#!/usr/bin/env bash
# build.sh BUILD OUT [--sources]
# Makes the tarball and the .deb from a finished Ninja build, in the folder OUT. --sources adds the source of every
# library that they carry.
set -euo pipefail
shopt -s inherit_errexit
umask 022
export LC_ALL=C
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=packaging/common.sh
. "$here/common.sh"
command -v dpkg-query >/dev/null ||
  die "packages are made on Debian or Ubuntu, whose dpkg knows each library's licence; here, use cmake --install"
build=$(realpath -e "$1")
mkdir -p "$2"
out=$(realpath -e "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

latest_commit() { git -C "$here" log -1 --format="$1" 2>/dev/null; }
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(latest_commit %ct || date +%s)}
maintainer=${LANEKEEP_MAINTAINER:-$(latest_commit '%an <%ae>' || true)}
[ -n "$maintainer" ] || die "this is no git checkout, so name the maintainer: LANEKEEP_MAINTAINER='NAME <ADDRESS>'"
version=$("$build/bin/lane" --version)
version=${version#lane }

# What went into the programs is read from the build itself, so that a new library cannot be forgotten.
static_packages() {
  local compiler archive
  compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$build/CMakeCache.txt")
  {
    ninja -C "$build" -t commands programs | grep -o ' /[^ ]*\.a\b'
    for archive in libc.a libstdc++.a libgcc.a; do "$compiler" -print-file-name=$archive; done
  } | sort -u | while read -r archive; do owner_of "$archive"; done | sort -u
}
header_packages() {
  local headers
  mapfile -t headers < <(ninja -C "$build" -t inputs programs | grep '\.o$' | xargs ninja -C "$build" -t deps |
    grep -o '^ */usr/.*' | tr -d ' ' | sort -u)
  owners_of "${headers[@]}"
}

stage=$work/stage
cmake --install "$build" --prefix "$stage" >/dev/null
chmod -R u=rwX,go=rX "$stage"
static_packages >"$work/static"
header_packages | comm -23 - "$work/static" >"$work/headers"
install -D -m 644 "$here/third-party.txt" "$stage/share/doc/lanekeep/third-party/INDEX"
for how in static headers; do
  mapfile -t packages <"$work/$how"
  add_notices "$stage" $how "${packages[@]}"
done

cp -a "$stage" "$work/lanekeep-$version"
"$here/tarball.sh" "$work/lanekeep-$version" "$out/lanekeep-$version-linux-$(uname -m).tar.gz"
mkdir "$work/deb"
mv "$stage" "$work/deb/usr"
"$here/deb/build.sh" "$work/deb" "$version" "$maintainer" "$out"
[ "${3-}" != --sources ] ||
  "$here/sources.sh" "$work/lanekeep-$version" "$out/lanekeep-$version-linux-$(uname -m)-third-party-sources.tar"
