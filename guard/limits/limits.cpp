#include "guard/limits/limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/statfs.h>

#include <algorithm>

#include "common/sys/units.hpp"
#include "guard/limits/usage.hpp"

namespace lanekeep::guard {
namespace {

using wire::Ending;

// Measuring a large HOME is slow, so it gets this small a share of one processor.
constexpr int kRestPerMeasurement = 50;

template <typename Resource>
Result<> lower_rlimit(Resource resource, std::uint64_t value, std::string_view name) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(limit.rlim_max, value);
  if (::setrlimit(resource, &limit) != 0) return fail_errno("cannot limit ", name);
  return {};
}

Result<> keep_to_processors(std::uint64_t count) {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return fail_errno("cannot count processors");
  // From where the scheduler put this process, so that lanes do not all get the same ones.
  const int first = std::max(0, ::sched_getcpu());
  for (int step = 0; step < CPU_SETSIZE; ++step) {
    const int cpu = (first + step) % CPU_SETSIZE;
    if (!CPU_ISSET(cpu, &allowed)) continue;
    if (count == 0) {
      CPU_CLR(cpu, &allowed);
    } else {
      --count;
    }
  }
  if (::sched_setaffinity(0, sizeof allowed, &allowed) != 0) return fail_errno("cannot limit processors");
  return {};
}

std::string describe_limit(Ending limit, const wire::Limits& limits) {
  if (limit == Ending::kTimeLimit) return "time limit of " + format_duration(limits.time);
  if (limit == Ending::kMemoryLimit) return "memory limit of " + format_size(limits.memory);
  if (limit == Ending::kDiskLimit) return "disk limit of " + format_size(limits.disk);
  return concat("process limit of ", limits.processes);
}

}  // namespace

Result<> apply_rlimits(const LimitSetup& setup) {
  const auto& limits = setup.limits;
  // Not RLIMIT_AS: V8, Go and the JVM reserve far more address space than they use.
  if (limits.memory != 0 && !setup.by_cgroup.memory) TRY(lower_rlimit(RLIMIT_DATA, limits.memory, "memory"));
  if (setup.process_rlimit)
    TRY(lower_rlimit(RLIMIT_NPROC, limits.processes + 1, "processes"));  // And the first one.
  if (limits.cpus != 0 && !setup.by_cgroup.cpus) TRY(keep_to_processors(limits.cpus));
  return {};
}

wire::Outcome blame(wire::Outcome outcome, Ending limit, const wire::Limits& limits) {
  if (outcome.status != 0) outcome.ending = limit;
  outcome.reason = concat("the lane reached its ", describe_limit(limit, limits),
                          "; raise the limit if the work needs more");
  return outcome;
}

void LimitSetup::note_disk_at_start() {
  if (limits.disk == 0) return;
  for (const auto& folder : measured_folders) used_at_start[folder] = disk_used_around(folder);
}

bool Watcher::is_needed() const { return watches_memory() || watches_processes() || setup_.limits.disk != 0; }

std::optional<Ending> Watcher::look() {
  const auto beyond = look_at_processes(0);
  return beyond ? beyond : look_at_disk();
}

std::optional<Ending> Watcher::look_at_processes(std::uint64_t just_ended) {
  if (!watches_memory() && !watches_processes()) return std::nullopt;
  const auto members = descendants();
  std::uint64_t threads = just_ended;
  std::uint64_t resident = 0;
  for (const auto& member : members) {
    threads += member.threads;
    resident += member.resident;
  }
  const auto& limits = setup_.limits;
  if (watches_processes() && threads >= limits.processes) reached_ = Ending::kProcessLimit;
  if (watches_processes() && threads > limits.processes) return Ending::kProcessLimit;
  if (watches_memory() && resident > limits.memory && memory_of(members) > limits.memory)
    return Ending::kMemoryLimit;
  return std::nullopt;
}

std::optional<Ending> Watcher::look_at_disk() {
  if (setup_.limits.disk == 0) return std::nullopt;
  if (const auto start = Clock::now(); start >= next_measurement_) {
    on_disk_ = 0;
    for (const auto& [folder, at_start] : setup_.used_at_start) {
      const auto [seen, whole] = disk_used_by(folder);
      // A lane can close a folder to us. That then counts for as much as the disk has filled since.
      const auto filled = whole ? 0 : std::max(disk_used_around(folder), at_start) - at_start;
      on_disk_ += std::max(seen, filled);
    }
    next_measurement_ = start + (Clock::now() - start) * kRestPerMeasurement;
  }
  std::uint64_t in_scratch = 0;
  struct statfs scratch {};
  if (setup_.sized_scratch && ::statfs("/dev/shm", &scratch) == 0) {
    in_scratch =
        std::min<std::uint64_t>(setup_.limits.disk, (scratch.f_blocks - scratch.f_bfree) * scratch.f_bsize);
    if (scratch.f_bfree == 0) reached_ = Ending::kDiskLimit;
  }
  // A full tmpfs refuses the write by itself, and the command may recover.
  const bool refused = in_scratch == setup_.limits.disk && on_disk_ <= setup_.limits.disk;
  if (!refused && on_disk_ + in_scratch > setup_.limits.disk) return Ending::kDiskLimit;
  return std::nullopt;
}

wire::Outcome Watcher::explain(wire::Outcome outcome) {
  if (!is_needed()) return outcome;
  next_measurement_ = {};
  if (const auto beyond = look_at_processes(1)) reached_ = beyond;
  if (const auto beyond = look_at_disk()) reached_ = beyond;
  if (reached_) return blame(std::move(outcome), *reached_, setup_.limits);
  if (outcome.status == 0 || !watches_memory()) return outcome;
  // The kernel does not record an allocation that an rlimit refused.
  rusage children{};
  ::getrusage(RUSAGE_CHILDREN, &children);
  if (static_cast<std::uint64_t>(children.ru_maxrss) * 1024 >= setup_.limits.memory / 4 * 3) {
    return blame(std::move(outcome), Ending::kMemoryLimit, setup_.limits);
  }
  if (outcome.reason.empty()) {
    outcome.reason = concat("if the command ran out of memory, the cause is the lane's ",
                            describe_limit(Ending::kMemoryLimit, setup_.limits));
  }
  return outcome;
}

}  // namespace lanekeep::guard
