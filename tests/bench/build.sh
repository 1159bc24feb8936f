#!/usr/bin/env bash
# build.sh BUILD_DIR: building this project in a lane, against building it bare; then traced, against untraced.
#
# Two copies of the source each get a release build of the programs, from nothing. A machine's speed drifts over
# the minutes that this takes, so the builds go in steps and take turns: configure, a few libraries at a time, then
# the programs. The ratio is of the totals, and the quartiles are the steps'. Every step is a whole `lane run`, so
# the lane pays for its start and its verdict each time.
set -euo pipefail
build=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/bench/support/repository.sh
. "$here/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export LANEKEEP_HOME=$scratch/state
configure='cmake --preset release -DLANEKEEP_TESTS=OFF'

mkdir "$scratch/lane"
git -C "$here/../.." archive HEAD | tar -x -C "$scratch/lane"
cd "$scratch/lane"
$configure >/dev/null
{
  echo "$configure"
  ninja -C build -t targets all | sed -n 's/\(.*\/lib[a-z_]*\.a\): CXX_STATIC_LIBRARY.*/\1/p' |
    xargs -n $((2 * $(nproc))) echo ninja -C build -j "$(nproc)"
  echo ninja -C build -j "$(nproc)" programs
} >steps
rm -r build
commit_all
cp -a . ../bare

# shellcheck disable=SC2016 # The steps' shells expand these.
step='eval "$(sed -n "$ROUND"p steps)"'
"$build/bench/ratio" --steps 'building this project in a lane / bare' 1.03 "$(wc -l <steps)" \
  "$build/bin/lane" run --allow-empty -- sh -c "$step" ::: env -C ../bare sh -c "$step"
test -x build/bin/lane -a -x ../bare/build/bin/lane

rm -r build ../bare/build
"$build/bench/ratio" --steps 'building this project, traced / untraced' 1.05 "$(wc -l <steps)" \
  "$build/bin/lane" run --allow-empty --trace -- sh -c "$step" ::: \
  env -C ../bare "$build/bin/lane" run --allow-empty -- sh -c "$step"
