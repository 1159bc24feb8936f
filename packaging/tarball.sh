#!/usr/bin/env bash
# tarball.sh PREFIX FILE
# Makes an install independent of the distribution that built it, and packs it as FILE.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"
prefix=$1 file=$2

# Every glibc system has these under the same names. OpenSSL must be the system's, for its updates and authorities.
readonly system='/(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|z|ssl|crypto)\.so.*)$'

mapfile -t programs < <(dynamic_programs "$prefix")
mapfile -t loaded < <(loaded_libraries)
mkdir -p "$prefix/lib/lanekeep"
{
  printf '%s\n' "${loaded[@]}"
  ldd "${programs[@]}" "${loaded[@]}" | awk '$2 == "=>" { print $3 }'
} | grep -vE "$system" | sort -u | while read -r library; do
  install -m 644 "$library" "$prefix/lib/lanekeep"
  owner_of "$library"
done | sort -u | {
  mapfile -t packages
  add_notices "$prefix" bundled "${packages[@]}"
}

# Unlike a RUNPATH, an RPATH also serves the libraries' own needs, so they stay unchanged.
for program in "${programs[@]}"; do
  patchelf --force-rpath --set-rpath "\$ORIGIN/$(realpath --relative-to "${program%/*}" "$prefix/lib/lanekeep")" "$program"
done

notices=$prefix/share/doc/lanekeep/third-party
mkdir "$notices/common-licenses"
for licence in /usr/share/common-licenses/*; do
  ! grep -qF "common-licenses/${licence##*/}" "$notices"/*.copyright || cp -L "$licence" "$notices/common-licenses"
done

tar --create --directory "${prefix%/*}" --sort=name --owner=0 --group=0 --numeric-owner \
  --mtime="@$SOURCE_DATE_EPOCH" "${prefix##*/}" | gzip --no-name >"$file"
echo "$file"
