#!/usr/bin/env bash
# machines.sh BUILD_DIR [MACHINE...]
# A whole lane that edits one of 1,000 files, on Podman, Docker and Kubernetes, against a script that makes the same
#   calls to the same engine: it makes the same container, copies the same tools and the repository in, runs the edit
#   with no sandbox, copies the one file out, and removes the container. It has no baseline, verdict or record.
# On Podman, the same lane is also set against `podman run --rm IMAGE true`.
# Docker's daemon and the cluster's node run in a VM, as in the tests.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
build=$(readlink -f "$1")
shift
if [ -z "${LANEKEEP_TEST_ON-}" ]; then
  [ $# != 0 ] || set -- podman docker kubernetes
  for machine; do "$here/../machines/rig/with.sh" "$build" "$machine" "$here/machines.sh" "$build"; done
  exit
fi

# shellcheck source=tests/bench/support/repository.sh
. "$here/support/repository.sh"
work=$(mktemp -d /var/tmp/lane-bench-XXXXXX)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{repo,install,furniture/.lanekeep/{tools,run/tree},furniture/{tmp,lane,etc/profile.d}}
cp -r "$build"/{bin,libexec,share} "$build/bench/ratio" "$here/support/engine_calls.sh" "$work/install"
cd "$work/install"
cp --parents bin/lane-{guard,envscrub,exec} libexec/lanekeep/{git,lane-guest} "$work/furniture/.lanekeep/tools"
touch "$work"/furniture/etc/{passwd,group,profile.d/zz-lanekeep.sh}
chmod 777 "$work/furniture/.lanekeep/run/tree"
tar -c -C "$work/furniture" -f "$work/tools.tar" .lanekeep tmp lane etc
cd "$work/repo"
write_sources 1000
commit_all
git gc --quiet

as=(env HOME="$work" LANEKEEP_HOME="$work/state" PATH="$work/install/bin:$PATH")
if [ "$EUID" = 0 ]; then
  chown -R lanekeep-test: "$work"
  as=(setpriv --reuid lanekeep-test --regid lanekeep-test --clear-groups "${as[@]}")
fi
read -ra on <<<"$LANEKEEP_TEST_ON"
machine=${on[1]} image=${on[3]} rounds=5
[ "$machine" != podman ] || rounds=21
ours=(lane run "${on[@]}" -- sh -c 'echo >>0/0/0.c')

# The peer uses the very container or Job that lane asks for.
if [ "$machine" = kubernetes ]; then
  "${as[@]}" lane run "${on[@]}" --name sample --detach -- sleep 600 >/dev/null 2>&1
  "${as[@]}" kubectl --context admin get jobs --output json | jq '.items[0] | .metadata = {generateName: "peer-"} |
    del(.status, .spec.selector, .spec.template.metadata)' >"$work/asked"
  "${as[@]}" lane stop sample >/dev/null
else
  "${as[@]}" LANEKEEP_LOG=debug "${ours[@]}" 2>&1 | sed -n 's/.* create --name=[^ ]* //p' >"$work/asked"
fi

"${as[@]}" "$work/install/ratio" "A lane on $machine with 1,000 files, to the same calls" 1.2 $rounds \
  "${ours[@]}" ::: "$work/install/engine_calls.sh" "$machine" "$work"
[ "$machine" != podman ] ||
  "${as[@]}" "$work/install/ratio" 'The same lane, to podman run --rm IMAGE true' - $rounds \
    "${ours[@]}" ::: podman run --rm --network none --entrypoint true "$image"
