#!/usr/bin/env bash
# sandboxes.sh BUILD_DIR: a whole lane against other agent sandboxes.
#
# Each adds a line to one file in a repository of 1,000 files, with that tree writable and no network. The file is put
# back before every run, untimed. The lane's time includes its baseline, its verdict, its patch and its record, which
# neither peer makes. Codex is its native program, without the Node wrapper. All run in a network namespace with no
# route out, and with an empty HOME. The repository is measured with loose objects, and again packed, as a clone is.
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
lane=("$build/bin/lane" run --)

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

edit=(sh -c 'echo edited >>1/1.txt')
compare() { # LABEL TARGET ROUNDS PEER...
  own "$build/bench/ratio" --before 'git checkout -q 1/1.txt' "${@:1:3}" "${lane[@]}" "${edit[@]}" ::: "${@:4}" "${edit[@]}"
}
compare 'a lane that edits one of 1,000 files / srt' 0.1 30 "${srt[@]}"
compare 'a lane that edits one of 1,000 files / codex sandbox' 0.3 100 "${codex[@]}"
git gc -q
compare 'the same in a packed repository / codex sandbox' 0.3 100 "${codex[@]}"
