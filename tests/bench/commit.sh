#!/usr/bin/env bash
# commit.sh BUILD_DIR [FILES]: the gate against git, for a change to every one of 10,000 files of 2 KiB.
#
# Each side has a repository of its own. Before each round, untimed, a line is added to every file: by a lane in ours,
# and by the same command in the peer's. Ours is `lane commit`, with every check of the gate and no tests to run. The
# peer is `git add -A && git commit`. Git's automatic clean-up is off, since it would run on into the other's turn.
# shellcheck disable=SC2016 # The commands' own shells expand these.
set -euo pipefail
build=$(realpath "$1")
files=${2:-10000}
PATH=$build/bin:$PATH
# shellcheck source=tests/bench/support/repository.sh
. "$(dirname "$0")/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export LANEKEEP_HOME=$scratch/state HOME=$scratch
git config --global user.name Bench
git config --global user.email bench@example.invalid
git config --global gc.auto 0
for side in ours peer; do
  mkdir "$scratch/$side"
  (cd "$scratch/$side" && write_sources "$files" && commit_all)
done
cat >"$scratch/edit" <<'END'
import glob, time
for path in glob.glob("*/*/*.c"):
    with open(path, "a") as file:
        file.write(f"// {path} {time.time()}\n")
END

cd "$scratch"
"$build/bench/ratio" --before 'cd "$SIDE"; if [ "$SIDE" = ours ]; then lane run -- python3 -; else python3 -; fi <../edit; sync -f .' \
  "lane commit, $files changed files / git add -A && git commit" 1.5 "${ROUNDS:-7}" \
  sh -c 'cd ours && lane commit --brief-met -m Edit' ::: sh -c 'cd peer && git add -A && git commit -qm Edit'
