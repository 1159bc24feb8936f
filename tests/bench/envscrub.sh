#!/usr/bin/env bash
# The scrubber against a static program that only execs; both start /bin/true, with 60 variables.
# Redaction reads a 64 MB file into /dev/null, with two known values and a pattern; the rate is the best of
# three runs, by the clock. The log is a mix of build, test and HTTP lines with a key in every thousandth.
# "worst" is the slowest of the inputs below, each of which repeats what keeps one scanner busiest.
set -euo pipefail
build=$(realpath "$1")
scrubber=$build/bin/lane-envscrub
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

variables=(PATH=/usr/bin:/bin "TMPDIR=$work" MY_TOKEN=made-up GIT_DIR=/nowhere)
for i in $(seq 56); do variables+=("PROJECT_SETTING_$i=/usr/local/share/project/value-$i"); done
env -i "${variables[@]}" "$build/bench/ratio" 'scrubber: start' 1.5 400 \
  "$scrubber" -- /bin/true ::: "$build/bench/only_exec" /bin/true
kib=$(($(stat -c %s "$scrubber") / 1024))
echo "| scrubber: size | $kib KiB | | < 2048 KiB $( ((kib < 2048)) && echo met || echo missed) | | | |"

export FIRST=made-up-key-0123456789abcdefghijklmnop SECOND=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab
redact=("$scrubber" redact --value-from FIRST --value-from SECOND --pattern 'ACME-[0-9]{8}')

# Prints the rate in MB/s.
measure() {
  python3 - "$work/input" "${redact[@]}" <<'PYTHON'
import os, subprocess, sys, time
def once():
    start = time.perf_counter()
    with open(sys.argv[1], "rb") as text:
        subprocess.run(sys.argv[2:], stdin=text, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start
print(round(os.path.getsize(sys.argv[1]) / 1e6 / min(once() for _ in range(3))))
PYTHON
}
row() { echo "| redaction: $1 | $2 MB/s | | ≥ $3 MB/s $( (($2 >= $3)) && echo met || echo missed) | | | |"; }

awk 'BEGIN {
  for (i = 0; size < 64e6; i++) {
    line = sprintf("[%d/9000] Building CXX object src/parser/CMakeFiles/parser.dir/token_%d.cpp.o\n" \
      "2025-03-01T10:%02d:07.%03dZ INFO GET https://api.example.com/v1/items/%d?page=2 200 in %d ms\n" \
      "  PASS tests/test_session.py::test_authorization_is_checked[%x] (0.%02ds)%s",
      i % 9000, i, i % 60, i % 1000, i * 7, i % 400, i * 40503 % 16777216, i % 100, i % 333 ? "" : " " ENVIRON["FIRST"])
    print line
    size += length(line) + 1
  }
}' >"$work/input"
row logs "$(measure)" 200

worst=
for text in eyJ 'eyJ ' '.eyJ ' sk- 'sk- ' '://a:' 'api-key:' a ACME- ACME-12345678 '-----BEGIN A-----'; do
  python3 -c 'import sys; sys.stdout.write(sys.argv[1] * (8_000_000 // len(sys.argv[1])))' "$text" >"$work/input"
  rate=$(measure)
  if [ -z "$worst" ] || ((rate < worst)); then worst=$rate slowest=$text; fi
done
row "worst (\`$slowest\` repeated)" "$worst" 10
