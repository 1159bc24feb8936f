#!/usr/bin/env bash
# lane.sh BUILD_DIR: what the driver itself costs.
# Output: 1 GiB of log lines through a lane, against the same through `lane-envscrub redact` alone.
# Listing: `lane list` over 10,000 past lanes, against `sleep 0.1`. One lane is real, and the others copy its entry.
set -euo pipefail
build=$(realpath "$1")
PATH=$build/bin:$PATH
# shellcheck source=tests/bench/support/repository.sh
. "$(dirname "$0")/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export LANEKEEP_HOME=$scratch/state
mkdir "$scratch/repo"
cd "$scratch/repo"
commit_small_files 1000
lane run --allow-empty -- true 2>/dev/null

flood='yes "[ 42%] Building CXX object src/CMakeFiles/parser.dir/lexer.cpp.o" | head -c 1G'
"$build/bench/ratio" '1 GiB of output through a lane / redaction alone' 1.3 9 \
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
