#!/usr/bin/env bash
# with.sh BUILD MACHINE COMMAND...
# Sets a real machine up, runs the command, and takes the machine down. The command finds the flags that choose it
# in $LANEKEEP_TEST_ON, and in $LANEKEEP_TEST_AIM the names of the variables that lead there.
# Only rootless Podman runs on this kernel. An engine that needs root runs in a sealed VM.
set -euo pipefail
rig=$(dirname "$(readlink -f "$0")")
build=$1 machine=$2
shift 2
export LANEKEEP_TEST_MACHINE=$machine LANEKEEP_TEST_ON LANEKEEP_TEST_AIM='' LANEKEEP_TEST_PATH
work=$(mktemp -d /var/tmp/lanekeep-rig-XXXXXX)
chmod 755 "$work"
mkdir "$work/bin"
LANEKEEP_TEST_PATH=$work/bin
PATH=$work/bin:$build/bin:$PATH
started=()
take_down=:

finish() {
  local status=$?
  if [ $status != 0 ]; then tail -n 15 "$work"/*.log >&2 2>/dev/null || true; fi
  $take_down || true
  [ ${#started[@]} = 0 ] || kill -KILL "${started[@]}" 2>/dev/null || true
  wait 2>/dev/null
  rm -rf "$work"
  exit $status
}
trap finish EXIT

lacking() {
  [ "${CI-}" != true ] || { echo "CI must test on $machine, and $1 is missing" && exit 1; }
  echo "skipped: $machine needs $1"
  exit 0
}

needs() { for program; do command -v "$program" >/dev/null || lacking "$program"; done; }

aim() { # NAME=VALUE...
  for assignment; do
    export "${assignment?}"
    LANEKEEP_TEST_AIM+=" ${assignment%%=*}"
  done
}

in_background() { # NAME COMMAND...
  "${@:2}" </dev/null >"$work/$1.log" 2>&1 &
  started+=($!)
}

patiently() { # COMMAND...
  for _ in $(seq 600); do
    if "$@" >/dev/null 2>&1; then return; fi
    sleep 0.5
  done
  "$@"
}

needs busybox jq
# shellcheck source=tests/machines/rig/images.sh
. "$rig/images.sh"
# shellcheck source=tests/machines/rig/engines.sh
. "$rig/engines.sh"
# shellcheck source=tests/machines/rig/cluster.sh
. "$rig/cluster.sh"

case $machine in
  local) LANEKEEP_TEST_ON=--copy ;;
  lima) set_up_lima ;;
  podman | podman-strict | runsc) set_up_podman ;;
  docker) set_up_docker ;;
  kubernetes) set_up_cluster ;;
  *) echo "there is no machine $machine" && exit 2 ;;
esac
"$@"
