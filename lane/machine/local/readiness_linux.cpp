#include "common/sys/folder.hpp"
#include "guard/kernel/features.hpp"
#include "guard/limits/cgroup.hpp"
#include "guard/outer_lane.hpp"
#include "lane/machine/local/local.hpp"

namespace lanekeep::machine {
namespace {

Diagnosis check_namespaces(const guard::Features& features) {
  if (features.has_all_namespaces()) return {"namespaces", Grade::kOk, "user, mount, PID, network and IPC"};
  if (guard::find_outer_lane().value_or(std::nullopt)) {
    return {"namespaces", Grade::kProblem, "this is a lane, in which no other can start",
            "run `lane` outside it"};
  }
  const auto [what, fix] = guard::namespace_shortfall(features);
  return {"namespaces", Grade::kProblem, what, fix};
}

Diagnosis check_landlock(int abi) {
  if (abi < guard::kLandlockRenames) {
    const auto [what, fix] = guard::landlock_shortfall(abi, guard::kLandlockRenames);
    return {"landlock", Grade::kProblem, what, fix};
  }
  if (abi < guard::kLandlockTruncate) {
    return {"landlock", Grade::kNote,
            concat("ABI ", abi, ": lane-guard cannot narrow a command inside a lane"),
            "use Linux 6.2 or later"};
  }
  if (abi < guard::kLandlockSockets) {
    return {"landlock", Grade::kNote,
            concat("ABI ", abi,
                   ": a socket that the host makes in a work tree while its lane runs can be reached"),
            concat("keep servers' sockets out of work trees, or use a kernel with Landlock ABI ",
                   guard::kLandlockSockets)};
  }
  return {"landlock", Grade::kOk, concat("ABI ", abi)};
}

Diagnosis check_seccomp(bool available) {
  if (available) return {"seccomp", Grade::kOk, "filters can be loaded"};
  const auto [what, fix] = guard::seccomp_shortfall();
  return {"seccomp", Grade::kProblem, what, fix};
}

Diagnosis check_limits() {
  const auto delegation = guard::find_delegation();
  if (delegation && delegation->controllers.memory && delegation->controllers.processes) {
    return {"limits", Grade::kOk, "by cgroup v2, in " + delegation->folder};
  }
  return {"limits", Grade::kNote,
          "cgroup v2 is not delegated, so memory and processes are limited by rlimits and sampling",
          "on a machine with systemd and cgroup v2, start `lane` under `systemd-run --user --scope`"};
}

// AppArmor rules on each program by its path, so only running the guard shows that the guard runs.
Diagnosis check_trial(const Install& install) {
  const auto folder = TempFolder::make("/tmp/lane-doctor-");
  if (!folder) return {"trial", Grade::kProblem, folder.error().message, "make /tmp writable"};
  const auto ran = capture({.argv = {install.bin("lane-guard"), "--", "true"}, .folder = folder->path()},
                           {.timeout = std::chrono::seconds(60)});
  if (!ran) return {"trial", Grade::kProblem, ran.error().message, kReinstall};
  if (ran->status == 0) return {"trial", Grade::kOk, "a command ran under the guard"};
  return problem_in("trial", trim(ran->err), "fix the problems above first");
}

}  // namespace

std::vector<Diagnosis> check_local_lanes(const Install& install) {
  const auto features = guard::probed_features();
  return {check_namespaces(features), check_landlock(features.landlock), check_seccomp(features.seccomp),
          check_trial(install), check_limits()};
}

}  // namespace lanekeep::machine
