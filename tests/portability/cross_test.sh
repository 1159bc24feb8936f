# shellcheck shell=bash
# What the tests of cross-builds share. Each is given the folder to build in.
set -euo pipefail
mkdir -p "$1"
out=$(readlink -f "$1")
cd "$(dirname "$0")/../.."

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  [ "${CI-}" != true ] || fail "$*"
  echo "skipped: $*; ./dev test --all sees to that"
  exit 77
}

# Unoptimised, which is several times quicker.
configure() { cmake -B "$out/build" --log-level=WARNING -DCMAKE_BUILD_TYPE=None "$@" >/dev/null; }
build() { cmake --build "$out/build" --parallel "$(nproc)" --target "$@" -- -k 0; }
