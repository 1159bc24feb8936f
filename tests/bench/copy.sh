#!/usr/bin/env bash
# copy.sh BUILD_DIR: a lane in a copy, whose command edits one file, at 1,000 and at 100,000 files of 2 KiB each.
# Beside them lies an ignored folder of 1 GiB. The scratch folder should be on a file system without reflinks.
# First: the repository has no spare copy, against `git worktree add`. What either made is removed untimed.
# Later: the lane with its verdict and its discard, against `git status`.
set -euo pipefail
build=$(realpath "$1")
PATH=$build/bin:$PATH
# shellcheck source=tests/bench/support/repository.sh
. "$(dirname "$0")/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export LANEKEEP_HOME=$scratch/state

for count in 1000 100000; do
  mkdir "$scratch/repo"
  cd "$scratch/repo"
  write_sources "$count"
  python3 - <<'END'
import os
for n in range(8192):
    os.makedirs(f"node_modules/{n // 8}", exist_ok=True)
    with open(f"node_modules/{n // 8}/{n}.js", "wb") as file:
        file.write(os.urandom(128 << 10))
END
  echo node_modules >.gitignore
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=gc.auto GIT_CONFIG_VALUE_0=0 commit_all
  git gc -q
  sync

  edit="echo edit >>0/0/0.c"
  rounds=$((count > 1000 ? 5 : 21))
  # shellcheck disable=SC2016 # The rounds' shells expand it.
  "$build/bench/ratio" "The first copy lane, $count files / git worktree add" 1 "$rounds" \
    lane run --copy -- sh -c "$edit" ::: sh -c 'git worktree add -q --detach "$(mktemp -d ../tree-XXXXXX)"'
  rm -rf "$LANEKEEP_HOME" ../tree-*
  git worktree prune

  target=-
  [ "$count" = 1000 ] || target=5
  later="lane run --copy --name a -- sh -c '$edit' && lane discard a --force"
  sh -c "$later" 2>/dev/null
  sync
  "$build/bench/ratio" "A later copy lane and its discard, $count files / git status" "$target" 21 \
    sh -c "$later" ::: git status
  cd /
  rm -rf "$scratch/repo" "$LANEKEEP_HOME"
done
