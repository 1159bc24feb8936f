#!/usr/bin/env bash
# arm64.sh FOLDER: the guest tools cross-build for arm64, and they and their unit tests run under qemu-user.
# shellcheck source=tests/portability/cross_test.sh
. "$(dirname "$0")/cross_test.sh"

for program in aarch64-linux-gnu-g++ qemu-aarch64; do
  command -v $program >/dev/null || skip "$program is not installed"
done
[ -n "${LANEKEEP_ARM64_LIBRARIES+set}" ] || skip "LANEKEEP_ARM64_LIBRARIES is not set"

configure --preset guest-arm64
build all
ctest --test-dir "$out/build" --parallel "$(nproc)" --no-tests=error --output-on-failure

tools=$out/tools
cmake --install "$out/build" --prefix "$tools" >/dev/null
# Without -L, qemu finds no libc, so only a static program starts.
run() { qemu-aarch64 "$tools/$1" "${@:2}"; }
expect() { # STATUS TEXT PROGRAM ARGUMENT...
  local said status=0
  said=$(run "${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $said == *"$2"* ]] || fail "${*:3} exited $status, not $1 with '$2': $said"
}

rm -rf "$out/repository"
git init --quiet "$out/repository"
cd "$out/repository"
echo text >file
expect 0 '?? file' libexec/lanekeep/git status --short
expect 86 'REFUSED: git add' libexec/lanekeep/git add file
# shellcheck disable=SC2016 # For the inner shell.
MADE_UP_TOKEN=secret PLAIN=kept expect 0 '[kept]' bin/lane-envscrub -- sh -c 'echo "[$MADE_UP_TOKEN$PLAIN]"'
expect 0 lane-guard bin/lane-guard --help
expect 0 lane-exec bin/lane-exec --help
expect 125 "started by" libexec/lanekeep/lane-guest
echo "the guest tools for arm64 run"
