#!/usr/bin/env bash
# turns.sh BUILD_DIR: what a trace and a checkpoint cost. build.sh has the traced build.
# The script probes for 40 headers as a configure script does, with the compiler and a dozen small tools for each.
# Checkpoints: a lane in 100,000 files makes 20 requests that offer tools, each after an edit. Its peer offers none,
# and so has no checkpoints, but runs `git status` before each request.
set -euo pipefail
build=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
PATH=$build/bin:$PATH
# shellcheck source=tests/bench/support/repository.sh
. "$here/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export LANEKEEP_HOME=$scratch/state
mkdir "$scratch/probe" "$scratch/large" "$scratch/model"

cd "$scratch/probe"
cat >configure <<'END'
cd "$TMPDIR"
for header in $(ls /usr/include | grep '^[a-z]*\.h$' | head -n 40); do
  name=$(echo "$header" | tr a-z. A-Z_ | sed 's/^/HAVE_/')
  cat >conftest.c <<SOURCE
#include <$header>
int main(void) { return 0; }
SOURCE
  cc -c conftest.c 2>conftest.err && echo "#define $name 1" >>confdefs.h
  grep -v '^ *+' conftest.err >conftest.er1; cat conftest.er1 >>config.log; mv -f conftest.er1 conftest.err
  expr "$header" : '\(.*\)\.h' >/dev/null; sed 's/^/| /' conftest.c >>config.log; rm -f conftest.*
done
END
commit_all
"$build/bench/ratio" 'A configure-style script, traced / untraced' 1.05 21 \
  lane run --allow-empty --trace -- sh configure ::: lane run --allow-empty -- sh configure

cd "$scratch/large"
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=gc.auto GIT_CONFIG_VALUE_0=0 commit_small_files 100000
touch ../model/command
coproc model { python3 "$here/../lane/agents/support/model.py" ../model; }
read -r port <&"${model[0]}"
export ANTHROPIC_API_KEY=made-up ANTHROPIC_BASE_URL=http://127.0.0.1:${port#*=}
# shellcheck disable=SC2016 # The lane's shell expands it.
requests='for n in $(seq 20); do date +%N >1/$n.txt; $1
  curl -fsS "$ANTHROPIC_BASE_URL/v1/messages" -d "{\"model\": \"m\", \"tools\": [$0]}"; done'
"$build/bench/ratio" '20 requests with checkpoints / with git status before each, 100000 files' 1 5 \
  lane run --agent claude -- sh -ec "$requests" '{"name": "x", "input_schema": {}}' true ::: \
  lane run --agent claude -- sh -ec "$requests" '' '/lane/real/git --no-optional-locks status -s'
