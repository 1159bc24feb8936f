# shellcheck shell=bash disable=SC2154,SC2034 # with.sh sets $work and $machine, and reads $take_down.
# Lima, Podman and Docker, for with.sh.

as_tester() {
  if [ "$EUID" != 0 ]; then "$@"; else
    setpriv --reuid lanekeep-test --regid lanekeep-test --clear-groups env -C / HOME="$work/podman" "$@"
  fi
}

set_up_lima() {
  PATH=$PATH:$build/libexec/lanekeep needs limactl mmdebstrap
  ln -s "$(readlink -f "$(PATH=$PATH:$build/libexec/lanekeep command -v limactl)")" "$work/bin"
  local image
  image=$(lane image build --name test-containers --containers --add /bin/busybox:/usr/bin/busybox --json | jq -r .folder)
  aim LANEKEEP_CACHE="${image%/*/*}" LANEKEEP_VM_CPUS=1 LANEKEEP_VM_MEMORY=512MiB LANEKEEP_VM_DISK=4GiB
  LANEKEEP_TEST_ON='--on lima --image test-containers'
}

take_podman_down() {
  as_tester podman rm --all --force --time 0 >/dev/null
  as_tester podman unshare rm -rf "$work/podman/storage" 2>/dev/null
  as_tester podman system migrate # Ends its pause process.
}

# podman-strict has a filter that refuses user namespaces, as Docker's does.
set_up_podman() {
  needs podman runc newuidmap
  make_images
  local own=$work/podman filter=/usr/share/containers/seccomp.json name
  mkdir -p "$own/run"
  LANEKEEP_TEST_ON='--on podman --image 127.0.0.1:1/tools:1'
  if [ "$machine" = podman-strict ]; then
    jq '.syscalls[].names -= ["unshare", "clone"] | .syscalls += [{names: ["clone"], action: "SCMP_ACT_ALLOW",
      args: [{index: 0, value: 268435456, valueTwo: 0, op: "SCMP_CMP_MASKED_EQ"}]}]' $filter >"$own/filter.json"
    filter=$own/filter.json
  elif [ "$machine" = runsc ]; then
    needs runsc
    # Without root, gVisor can set up neither a cgroup nor a network.
    printf '#!/bin/sh\nexec %s --ignore-cgroups --network=none "$@"\n' "$(command -v runsc)" >"$own/runsc"
    chmod +x "$own/runsc"
    LANEKEEP_TEST_ON+=' --runtime runsc'
  fi
  cat >"$own/containers.conf" <<END
[containers]
seccomp_profile = "$filter"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
[engine.runtimes]
runsc = ["$own/runsc"]
END
  [ "$EUID" != 0 ] || chown -R lanekeep-test: "$own"
  aim CONTAINERS_CONF="$own/containers.conf" XDG_DATA_HOME="$own/storage" STORAGE_DRIVER=overlay XDG_RUNTIME_DIR="$own/run"
  take_down=take_podman_down
  for name in bare tools; do as_tester podman load --quiet --input "$work/images/$name.tar" >/dev/null; done
}

in_vm() { LANEKEEP_HOME=$work/state lane vm exec --root "$vm" -- "$@"; }
close_vm() { LANEKEEP_HOME=$work/state lane vm close "$vm" >/dev/null 2>&1; }

# Boots a VM that has the test's images in /images.
boot_vm() { # MEMORY IMAGE IMAGE_FLAG...
  PATH=$PATH:$build/libexec/lanekeep needs limactl mmdebstrap ssh
  make_images
  lane image build --name "$2" --containers --add /bin/busybox:/usr/bin/busybox "${@:3}" >"$work/image.log" 2>&1
  vm=$(LANEKEEP_HOME=$work/state lane vm create --image "$2" --owner $$ --cpus 2 --memory "$1" --disk 16GiB \
    --timeout 3h 2>"$work/vm.log")
  take_down=close_vm
  LANEKEEP_HOME=$work/state lane vm copy-in --root "$vm" "$work/images" /images 2>>"$work/vm.log"
}

# The VM's own sshd forwards nothing, so a second one is reached through `lane vm exec`.
forward() { # SSH_FLAG...
  ssh-keygen -q -t ed25519 -N '' -f "$work/key"
  in_vm tee /run/rig-key <"$work/key.pub" >/dev/null
  in_background ssh ssh -F /dev/null -N -i "$work/key" -oBatchMode=yes -oIdentitiesOnly=yes -oStrictHostKeyChecking=no \
    -oUserKnownHostsFile=/dev/null -oExitOnForwardFailure=yes -oKexAlgorithms=curve25519-sha256 -oStreamLocalBindMask=0111 \
    -oProxyCommand="env LANEKEEP_HOME=$work/state lane vm exec --root $vm -- /usr/sbin/sshd -i -f /dev/null \
      -h /run/lanekeep/host_key -oAuthorizedKeysFile=/run/rig-key" "$@" root@vm
}

set_up_docker() {
  [ -n "${LANEKEEP_TEST_DOCKER-}" ] || lacking "Docker's client"
  ln -s "$LANEKEEP_TEST_DOCKER/docker" "$work/bin"
  needs runsc
  boot_vm 2GiB test-docker --add "$(command -v runsc)" --add "$rig/runsc-with-network"
  in_vm sh -c 'setsid -f dockerd --iptables=false --bridge=none \
    --add-runtime runsc-with-network=/usr/local/bin/runsc-with-network </dev/null >/run/dockerd.log 2>&1'
  forward -L "$work/docker.sock:/run/docker.sock"
  aim DOCKER_HOST="unix://$work/docker.sock"
  patiently docker version
  for name in bare tools; do docker load --quiet --input "$work/images/$name.tar" >/dev/null; done
  LANEKEEP_TEST_ON='--on docker --image 127.0.0.1:1/tools:1'
}
