#!/usr/bin/env bash
# sandboxes.sh BUILD_DIR: a whole lane against other agent sandboxes.
#
# Each runs `true` in a repository of 1,000 files, with that tree writable and no network. The lane's time includes
# its baseline, its verdict and its record, which neither peer makes. Codex is its native program, without the Node
# wrapper. All run in a network namespace with no route out, and with an empty HOME.
set -euo pipefail
build=$(realpath "$1")

if [ "${2-}" != --isolated ]; then
  isolate=(unshare --net)
  [ "$EUID" = 0 ] || isolate+=(--map-current-user --keep-caps)
  exec "${isolate[@]}" "$0" "$build" --isolated
fi
PATH=$PATH:/usr/sbin ip link set lo up

# shellcheck source=tests/bench/support/repository.sh
. "$(dirname "$0")/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch"/{home,repo}
cd "$scratch/repo"
commit_small_files 1000

cat >"$scratch/srt.json" <<'END'
{"network": {"allowedDomains": [], "deniedDomains": []},
 "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}
END
srt=("${LANEKEEP_BENCH_SRT:?./dev bench installs the peers}/srt" --settings "$scratch/srt.json" --)
codex=("$(find "${LANEKEEP_TEST_AGENTS:?}/../lib" -type f -path '*/vendor/*/bin/codex')" sandbox -P :workspace --)
lane=("$build/bin/lane" run --allow-empty --)

own() {
  setpriv --ambient-caps=-all env -i HOME="$scratch/home" PATH="${LANEKEEP_BENCH_NODE:?}:/usr/bin:/bin" "$@"
}

# A peer that did not sandbox, or did not let the tree be written, would be no peer.
check_sandbox() {
  own "$@" touch inside "$scratch/outside" 2>/dev/null || true
  if [ ! -e inside ] || [ -e "$scratch/outside" ]; then
    echo "sandboxes.sh: $1 does not confine writes to the work tree on this machine" >&2
    exit 1
  fi
  rm inside
}
check_sandbox "${srt[@]}"
check_sandbox "${codex[@]}"
check_sandbox "${lane[@]}"

own "$build/bench/ratio" 'whole lane, 1,000 files / srt' 0.1 30 "${lane[@]}" true ::: "${srt[@]}" true
own "$build/bench/ratio" 'whole lane, 1,000 files / codex sandbox' 1 100 "${lane[@]}" true ::: "${codex[@]}" true
