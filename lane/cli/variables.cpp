// The one table of lanekeep's variables. After a change, run `./dev docs`.
#include "lane/cli/manual.hpp"

namespace lanekeep::cli {

std::vector<usage::Variables> documented_variables() {
  return {
      {"Settings",
       {
           {"LANEKEEP_HOME",
            "The state folder, which holds lanes, records and approvals. The default is "
            "`$XDG_STATE_HOME/lanekeep`, or else `~/.local/state/lanekeep`."},
           {"LANEKEEP_CACHE",
            "The folder that holds images. The default is `$XDG_CACHE_HOME/lanekeep`, or else "
            "`~/.cache/lanekeep`."},
           {"LANEKEEP_LOG", "Set it to `debug` to log each step on stderr, for a bug report."},
           {"LANEKEEP_KEY_PASSWORD", "The password of an encrypted key for `lane commit --attest`."},
           {"LANEKEEP_REAL_GIT",
            "The real git program, if it is not `/usr/bin/git` or the first one on PATH."},
           {"NO_COLOR", "If it is set, nothing is printed in colour."},
       }},
      {"Settings for VMs and images",
       {
           {"LANEKEEP_IMAGE", "The name of the image to build and to boot. The default is `default`."},
           {"LANEKEEP_DEBIAN_MIRROR", "The Debian mirror from which `lane image build` fetches packages."},
           {"LANEKEEP_VERBOSE", "If it is set, `lane image build` shows its whole log."},
           {"LANEKEEP_VM_CPUS",
            "The processors of a VM. The default is 4, and a VM gets no more than the host has."},
           {"LANEKEEP_VM_MEMORY",
            "The memory of a VM. The default is 8GiB, and a VM gets at most three quarters of the host's."},
           {"LANEKEEP_VM_DISK",
            "The disk of a VM. The default is 30GiB, and a VM gets at most nine tenths of the free space. "
            "Only what is written takes up room."},
           {"LANEKEEP_VM_TIMEOUT",
            "The time that a lane's setup and command have together. The default is 60m. The VM lives 15 "
            "minutes longer, so that files can be copied."},
           {"LANEKEEP_VM_BOOT_TIMEOUT", "The time that a VM has to boot. The default is 5m."},
           {"LANEKEEP_VM_COPY_OUT",
            "The most that may be copied out of a VM or a container at once. The default is 256MiB."},
           {"LANEKEEP_VM_MAX",
            "How many VMs one state folder may have at once, warm ones included. The default is 2. Further "
            "ones wait in the order of their arrival."},
           {"LANEKEEP_VM_FOLDER",
            "Where each VM's own folder is made. The default is `/var/tmp`. The path must be short, because "
            "it holds sockets."},
           {"LANEKEEP_VM_TYPE",
            "On a Mac, `vz` runs VMs with Apple's Virtualization framework. The default is `qemu`."},
           {"LANEKEEP_VM_USER", "The account under which root's VMs run. The default is `lanekeep-vm`."},
       }},
      {"Settings for Docker, Podman and Kubernetes",
       {
           {"LANEKEEP_CONTAINER_IMAGE", "The container image to use where `--image` is not given."},
           {"LANEKEEP_INIT_IMAGE",
            "The BusyBox image of a pod's init container. The default is `docker.io/library/busybox:1.37`."},
           {"LANEKEEP_START_TIMEOUT",
            "The time that a pod has to be scheduled and to start. The default is 10m."},
           {"LANEKEEP_CHECKPOINT_EVERY",
            "How often the work of a lane in a container or a VM is copied to your machine. The default is "
            "30s."},
       }},
      {"Settings for the shim and lane-exec",
       {
           {"LANEKEEP_GIT_LOG", "A file to which the git shim appends each refusal, as a line of JSON."},
           {"LANEWARD_GIT_GUARD_LOG", "Laneward's name for `LANEKEEP_GIT_LOG`."},
           {"LANEWARD_REAL_GIT", "Laneward's name for `LANEKEEP_REAL_GIT`."},
           {"LANEKEEP_BROKER_PORT",
            "The broker's port, in place of the one that `lane-exec` finds by itself."},
       }},
      {"What a lane is given",
       {
           {"LANE_NAME", "The lane's name."},
           {"LANE_BRIEF", "The path of a file that tells the agent its task and the lane's rules."},
           {"LANE_CONTAINER_PROXY", "With `--containers`, the URL at which a container reaches the broker."},
           {"LANE_MCP_URL_*", "The local URL that stands for one of your remote MCP servers."},
       }},
      {"What the programs pass to each other",
       {
           {"LANEKEEP_KIT", "The folder with a lane's tools, where the lane has no mount namespace."},
           {"LANEKEEP_PATH", "The PATH that a login shell in a container gets back."},
           {"LANEKEEP_GIT_WRAPPERS",
            "The wrapper scripts that a git call has been through, so that the shim does not loop."},
           {"LANEKEEP_QEMU_*", "The VM's folder, the real QEMU and its accelerator, for `lane-qemu`."},
           {"LANEKEEP_SANDBOX_*", "The variables that the Sandcastle provider passes to a sandbox."},
       }},
  };
}

}  // namespace lanekeep::cli
