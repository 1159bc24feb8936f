// Keeps the limits that no cgroup keeps, and says which one a lane has hit.
//
// guard/limits/ bounds a lane's memory, processes, processors and disk. It trusts the kernel's counts, and
// asks the lane nothing.
#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "guard/limits/cgroup.hpp"

namespace lanekeep::guard {

struct LimitSetup {
  wire::Limits limits;
  Controllers by_cgroup;
  // RLIMIT_NPROC is ignored for root, and without a user namespace it counts all of the user's processes.
  bool process_rlimit = false;
  bool sized_scratch = false;                          // /tmp and its like are a tmpfs of the limit's size.
  Strings measured_folders;                            // Private folders on the host's disk.
  std::map<std::string, std::uint64_t> used_at_start;  // For each of them, on its whole file system.

  // In the lane, before the command starts.
  void note_disk_at_start();
};

// For the command's process, just before it runs.
Result<> apply_rlimits(const LimitSetup& setup);

// `outcome`, with the limit named as its cause. A command that succeeded all the same keeps its ending.
wire::Outcome blame(wire::Outcome outcome, wire::Ending limit, const wire::Limits& limits);

// Runs in the lane's first process. An rlimit binds each process alone, so this adds them up.
class Watcher {
 public:
  using Clock = std::chrono::steady_clock;
  explicit Watcher(const LimitSetup& setup) : setup_(setup) {}

  [[nodiscard]] bool is_needed() const;
  // The limit that the lane is beyond, so that it must end.
  std::optional<wire::Ending> look();
  // For a command that has just ended: the limit that refused it something, if one did.
  wire::Outcome explain(wire::Outcome outcome);

 private:
  [[nodiscard]] bool watches_memory() const { return setup_.limits.memory != 0 && !setup_.by_cgroup.memory; }
  [[nodiscard]] bool watches_processes() const {
    return setup_.limits.processes != 0 && !setup_.by_cgroup.processes;
  }
  std::optional<wire::Ending> look_at_processes(std::uint64_t just_ended);
  std::optional<wire::Ending> look_at_disk();

  const LimitSetup& setup_;
  std::optional<wire::Ending> reached_;
  std::uint64_t on_disk_ = 0;
  Clock::time_point next_measurement_;
};

}  // namespace lanekeep::guard
