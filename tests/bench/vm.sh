#!/usr/bin/env bash
# vm.sh BUILD_DIR [ROUNDS]
# Cold: `lane run --vm -- true` against `limactl start` and `limactl delete` of the same image, from the very
#   template that lane wrote, under plain QEMU with its usual threads. Lima looks at a booting guest only
#   every ten seconds, which is part of the peer's time.
# Warm: the same command, in a repository of 100 files, against one `limactl shell NAME true` over an open
#   connection. The warm VMs are all booted first and are not replaced, so no boot disturbs either side.
# Every VM has 1 GiB of memory; the other sizes are the defaults.
set -euo pipefail
build=$(readlink -f "$1")
rounds=${2:-5}
PATH=$build/bin:$PATH:$build/libexec/lanekeep
work=$(mktemp -d /var/tmp/lane-bench-XXXXXX)
export LANEKEEP_HOME=$work/state LANEKEEP_IMAGE=test LANEKEEP_VM_MEMORY=1GiB LANEKEEP_VM_MAX=$((rounds + 1))
clean_up() {
  local status=$?
  [ $status = 0 ] || cat "$work/said" >&2 || true
  lane vm list --json | jq -r '.[].name' | xargs -r -n 1 lane vm close
  [ ! -d "$work/lima/bare" ] || "${as_account[@]}" LIMA_HOME="$work/lima" "$work/limactl" delete --force bare
  rm -rf "$work"
}
trap clean_up EXIT

image=$(lane image build --json | jq -r .folder)
mkdir "$work/repo" "$work/lima" "$work/image"
cp "$image"/{disk,kernel,initrd} "$work/image"
cp "$(command -v limactl)" "$work"
chmod -R a+rX "$work"
cd "$work/repo"
for i in {1..100}; do seq "$i" 500 >"file$i.txt"; done
git init -q && git add -A && git -c user.name=bench -c user.email=bench@example.invalid commit -qm files

vm=$(lane vm create --owner $$ --json)
folder=$(jq -r .folder <<<"$vm")
as_account=(env)
if [ "$EUID" = 0 ]; then
  chown --reference="$folder/lima" "$work/lima"
  as_account=(setpriv --reuid "$(stat -c %u "$work/lima")" --regid "$(stat -c %g "$work/lima")" --clear-groups env)
fi
as_account+=(HOME="$work/lima")
sed "s|$folder/image|$work/image|" "$folder/template.yaml" >"$work/bare.yaml"
chmod 644 "$work/bare.yaml"
qemu=qemu-system-$(uname -m) machine=q35
[ "$(uname -m)" = x86_64 ] || machine=virt
[ "$(jq .emulated <<<"$vm")" = false ] || qemu+=" -machine $machine -accel tcg"

# What lane says is kept, so that a failure can be understood.
ours=(sh -c "exec lane run --vm --read-only -- true 2>'$work/said'")

# shellcheck disable=SC2016 # The peer's shell expands these.
"$build/bench/ratio" 'Cold VM lane, to limactl start and delete' 1.25 "$rounds" \
  "${ours[@]}" ::: \
  "${as_account[@]}" LIMA_HOME="$work/lima" "QEMU_SYSTEM_$(uname -m | tr '[:lower:]' '[:upper:]')=$qemu" \
  sh -ec '"$1" start --tty=false --name bare "$2"; "$1" delete --force bare' - "$work/limactl" "$work/bare.yaml"

lane vm warm "$rounds"
rm "$LANEKEEP_HOME/vms/pool.json"
for log in $(lane vm list --json | jq -r '.[].folder + "/lima/vm/ha.stderr.log"'); do
  for _ in {1..120}; do
    ! grep -q 'final requirement 1 of 1 is satisfied' "$log" || break
    sleep 1
  done
done
shell=("${as_account[@]}" LIMA_HOME="$folder/lima" "$work/limactl" shell --workdir / vm true)
"${shell[@]}"
"$build/bench/ratio" 'Warm VM lane with 100 files, to limactl shell' 1.5 "$rounds" \
  "${ours[@]}" ::: "${shell[@]}"
