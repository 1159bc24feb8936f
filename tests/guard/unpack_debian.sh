#!/bin/bash
# unpack_debian.sh SUITE FOLDER PACKAGE...
# Unpacks exactly these packages of a Debian release into FOLDER, unless they are there. It installs nothing,
# runs none of their scripts, and leaves this machine's apt as it is.
set -euo pipefail
umask 022
suite=$1 folder=$2
shift 2
[ "$(cat "$folder/packages" 2>/dev/null)" != "$suite $*" ] || exit 0

# shellcheck disable=SC2016 # apt expands this.
known=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
mirror=${LANEKEEP_DEBIAN_MIRROR:-$known}
: "${mirror:?apt knows no Debian mirror; name one in LANEKEEP_DEBIAN_MIRROR}"

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial none root
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >sources.list
apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/none"
  -o Dir::State::Lists="$work/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$work"
  -o Acquire::Languages=none -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update --error-on=any
"${apt[@]}" download "$@"
for package in *.deb; do dpkg-deb --extract "$package" root; done
echo "$suite $*" >root/packages
rm -rf "$folder"
mv root "$folder"
