#!/usr/bin/env bash
# lane.sh BUILD_DIR: what the driver itself costs.
# A whole lane: `lane run --allow-empty -- true` in a repository of 1,000 files, with the baseline, the verdict and
#   the record, against `git status` there. This has no target of its own; the ratio is for scale.
# Output: 1 GiB of log lines through a lane, against the same through `lane-envscrub redact` alone.
# Listing: `lane list` over 10,000 past lanes, against `sleep 0.1`. One lane is real, and the others copy its entry.
set -euo pipefail
build=$(realpath "$1")
PATH=$build/bin:$PATH
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export LANEKEEP_HOME=$scratch/state
mkdir "$scratch/repo"
cd "$scratch/repo"
for folder in {1..20}; do
  mkdir "$folder"
  for file in {1..50}; do echo "$folder $file" >"$folder/$file.txt"; done
done
sleep 1 # So that git's index does not doubt files as young as itself.
git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.invalid commit -qm files

"$build/bench/ratio" 'whole lane, 1,000 files / git status' - 200 lane run --allow-empty -- true ::: git status

flood='yes "[ 42%] Building CXX object src/CMakeFiles/parser.dir/lexer.cpp.o" | head -c 1G'
"$build/bench/ratio" '1 GiB of output through a lane / redaction alone' 1.3 3 \
  lane run --allow-empty -- sh -c "$flood" ::: sh -c "$flood | lane-envscrub redact"

python3 - "$LANEKEEP_HOME/registry.db" <<'END'
import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as registry:
    registry.execute("DELETE FROM lanes WHERE id > 1")
    row = registry.execute("SELECT * FROM lanes").fetchone()
    registry.executemany(f"INSERT INTO lanes VALUES ({','.join('?' * len(row))})",
                         [(n, f"lane-{n:06}", *row[2:]) for n in range(2, 10_001)])
END
"$build/bench/ratio" 'lane list, 10,000 past lanes / 0.1 s' 1 20 lane list ::: sleep 0.1
