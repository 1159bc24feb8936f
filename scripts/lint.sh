#!/usr/bin/env bash
# Runs the linters over the whole tree. Needs a configured build/. With --fix, reformats first.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
  [ ! -f "$file" ] || echo "$file"
done; }

mapfile -t cpp < <(files '*.cpp' '*.hpp')
[ "${1-}" != --fix ] || clang-format -i "${cpp[@]}"
clang-format --dry-run --Werror "${cpp[@]}"

mapfile -t shell < <({
  files '*.sh'
  files | xargs -d '\n' awk 'FNR == 1 { if (/^#!.*[\/ ](ba)?sh$/) print FILENAME; nextfile }'
} | sort -u)
shellcheck --external-sources "${shell[@]}"

[ "${1-}" != --fix ] || npm --prefix integrations/sandcastle run --silent format
npm --prefix integrations/sandcastle run --silent lint

# The release build has one translation unit a library, so each heavy header is analysed once a part.
cmake --build build --target generated >/dev/null
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/compile_commands.json | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" "${CLANG_TIDY:-clang-tidy}" -p build --quiet --config-file=.clang-tidy \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error 2> >(grep -v ' generated\.$' >&2)
echo "lint: ${#cpp[@]} C++ files, ${#shell[@]} shell scripts and the TypeScript are clean"
