#!/usr/bin/env bash
# Allowed reads through the shim, against a static program that only execs the same git with the same words.
# The repository has one file and the reads are git's cheapest, so that the shim's share is at its largest.
# "in a lane" gives the shim a lane's card to read. The size is that of the built program, which is stripped.
set -euo pipefail
build=$(realpath "$1")
shim=$build/libexec/lanekeep/git
git=$(command -v git)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HOME=$work LANEKEEP_REAL_GIT=$git

git init -q "$work/repo"
cd "$work/repo"
echo sample >file
git add file
git -c user.name=Bench -c user.email=bench@example.invalid commit -qm first

compare() {
  "$build/bench/ratio" "shim: $1" 1.2 400 "$shim" "${@:2}" ::: "$build/bench/only_exec" "$git" "${@:2}"
}

compare 'rev-parse HEAD' rev-parse HEAD
compare 'branch --list' branch --list
settings=()
for i in $(seq 40); do settings+=(-c "hook.h$i.enabled=false"); done
compare 'status, with 40 settings' "${settings[@]}" --no-optional-locks status -s
printf '%s\0' "$git" "$PWD" "$PWD/.git" "$PWD/.git" "$work" "$work" '' '' '' '' >"$work/card"
LANEKEEP_KIT=$work compare 'rev-parse HEAD, in a lane' rev-parse HEAD

kib=$(($(stat -c %s "$shim") / 1024))
echo "| shim: size | $kib KiB | | < 1024 KiB $( ((kib < 1024)) && echo met || echo missed) | | | |"
