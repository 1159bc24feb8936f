#!/usr/bin/env bash
# run.sh SECONDS NAME: runs one built fuzzer, and prints a row of `./dev fuzz`'s table. Its corpus grows from
# run to run in build-fuzz/runs/NAME/, where its log and any failing input are left too.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1 name=$2
fuzzer=$PWD/build-fuzz/fuzzers/fuzz_$name
work=$PWD/build-fuzz/runs/$name

mkdir -p "$work/corpus"
[ ! -d "tests/fuzz/corpus/$name" ] || cp "tests/fuzz/corpus/$name"/* "$work/corpus/"
cd "$work"

# A fault in what unpacks an archive could write anywhere, so the fuzzer can write only here.
confined() {
  bwrap --ro-bind / / --dev /dev --tmpfs /dev/shm --setenv TMPDIR /dev/shm --bind "$work" "$work" \
    --unshare-net --die-with-parent "$@"
}

confined "$fuzzer" --prepare
status=0 TIMEFORMAT='%0R %0U %0S'
read -r wall user system status < <({
  time UBSAN_OPTIONS=print_stacktrace=1 confined "$fuzzer" -max_total_time="$seconds" -max_len=8192 -timeout=25 \
    -dict=dictionary -print_final_stats=1 corpus >log 2>&1 || status=$?
  echo "$status"
} 2>&1 | xargs)

last() { sed -n "s/$1/\\1/p" log | tail -n 1; }
result=passed
[ "$status" = 0 ] || result="FAILED: see $work/log"
echo "| $name | $wall s | $((user + system)) s | $(last '^stat::number_of_executed_units: *\(.*\)')" \
  "| $(last '^#.* cov: \([0-9]*\).*') | $result |"
[ "$status" = 0 ]
