#!/usr/bin/env bash
# sources.sh PREFIX FILE
# Packs, as FILE, the source of each library whose code an unpacked tarball carries. Whoever passes the packages on
# owes their users this, by the LGPL and the GPL. GCC's libraries have an exception.
set -euo pipefail
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"
prefix=$1 file=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/parts" "$work/third-party-sources"

# The machine's own mirrors, with lists of our own, so that it needs no root and no deb-src line.
# shellcheck disable=SC2016 # apt-get expands these.
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
  'Identifier: Packages' "Origin: $(dpkg-vendor --query Vendor)" | sort -u >"$work/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
mapfile -t sources < <(awk -F '\t' '$1 ~ /^(static|bundled)$/ && $3 !~ /^gcc-/ { print $3 }' \
  "$prefix/share/doc/lanekeep/third-party/INDEX" | sort -u)
"${apt[@]}" update
(cd "$work/third-party-sources" && "${apt[@]}" source --download-only --only-source "${sources[@]}" >/dev/null) ||
  die "the mirror no longer has that version; upgrade this machine's packages, and build again from clean"
tar --create --file "$file" --directory "$work" --sort=name --owner=0 --group=0 --numeric-owner third-party-sources
echo "$file"
