#!/usr/bin/env bash
# undo.sh BUILD_DIR [FILES]: what undo and resume add, in a repository of FILES files (20,000).
#
# Undo needs a lane to undo, so each round is a lane that edits ten files and then `lane undo`; the peer is the
# same lane and then `git checkout` of those files. The row is taken in a small and in a large repository: if
# undo's cost follows the change, the ratio does not rise with the size.
# Resume is `lane resume -- true` on a lane that has edited ten files, against a new `lane run -- true`. Both
# end in a verdict, which looks at every file's stat data once.
set -euo pipefail
build=$(readlink -f "$1")
PATH=$build/bin:$PATH
work=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$work"' EXIT
export LANEKEEP_HOME=$work/state
# shellcheck disable=SC2016 # The lane's shell expands it.
export EDIT='for n in 0 1 2 3 4 5 6 7 8 9; do echo edit >>0/$n; done'

for files in 100 "${2:-20000}"; do
  mkdir "$work/$files"
  cd "$work/$files"
  python3 -c 'import os, sys
for n in range(int(sys.argv[1])):
    os.makedirs(str(n // 100), exist_ok=True)
    with open(f"{n // 100}/{n}", "w") as file: file.write(f"{n % 100}\n" * 100)' "$files"
  git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.invalid commit -qm files

  # shellcheck disable=SC2016
  "$build/bench/ratio" "run and undo / run and git checkout, $files files" - 10 \
    sh -c 'lane run -- sh -c "$EDIT" && lane undo last' ::: sh -c 'lane run -- sh -c "$EDIT" && git checkout -q 0'
  lane run --name "edits-$files" -- sh -c "$EDIT" 2>/dev/null
  "$build/bench/ratio" "resume / new run, $files files" - 10 \
    lane resume "edits-$files" -- true ::: lane run --read-only -- true
done
