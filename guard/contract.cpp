// What each protection comes to, given what was applied.
#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "guard/blueprint.hpp"

namespace lanekeep::guard {
namespace {

using wire::Protection;
constexpr auto kEnforced = wire::Status::kEnforced;
constexpr auto kPartial = wire::Status::kPartial;
constexpr auto kOff = wire::Status::kOff;
constexpr const char* kMounts = "mount namespace";

class Drafter {
 public:
  explicit Drafter(const Blueprint& blueprint) : blueprint_(blueprint), has_(blueprint.features) {}

  [[nodiscard]] wire::Contract for_lane() const {
    wire::Contract rows{files()};
    if (blueprint_.layout.repository) rows.push_back(git());
    if (!blueprint_.layout.hidden.empty()) rows.push_back(hidden());
    rows.insert(rows.end(),
                {network(), processes(), sockets(), terminal(), syscalls(), privileges(), landlock()});
    add_limits(rows);
    return rows;
  }

  [[nodiscard]] wire::Contract for_narrowing(wire::Contract rows) const {
    for (auto& row : rows) row.by = "inherited";
    wire::Contract own;
    if (file_rules()) {
      own.push_back(
          {"files", kPartial, landlock_name(),
           concat(writable_text(),
                  "; elsewhere in the outer lane's writable folders, modes and times can still be changed",
                  has_.landlock < kLandlockTruncate ? ", and files truncated" : "")});
      own.push_back(
          {"landlock", kEnforced, landlock_name(), "a second set of rules, within the outer lane's"});
    } else {
      own.push_back({"files", kOff, "", "no Landlock: all that the outer lane can write stays writable"});
    }
    if (!blueprint_.layout.hidden.empty())
      own.push_back({"hidden", kOff, "", "still seen: " + join(blueprint_.layout.hidden, ", ")});
    if (has_.seccomp) own.push_back(syscalls());
    add_limits(own);
    for (auto& row : own) {
      const auto same = std::ranges::find(rows, row.name, &Protection::name);
      (same == rows.end() ? rows.emplace_back() : *same) = std::move(row);
    }
    return rows;
  }

 private:
  [[nodiscard]] bool file_rules() const {
    return has_.landlock >= kLandlockRenames && blueprint_.ruleset.handled != 0;
  }
  [[nodiscard]] bool scopes() const { return has_.landlock >= kLandlockScopes; }
  [[nodiscard]] bool is_locked() const { return blueprint_.profile == wire::Profile::kLocked; }
  [[nodiscard]] std::string landlock_name() const { return concat("Landlock ABI ", has_.landlock); }
  [[nodiscard]] std::string writable_text() const {
    return concat("only ", is_locked() ? "" : "the work tree, ",
                  "scratch and paths named for it are writable");
  }

  [[nodiscard]] Protection files() const {
    if (has_.mounts) {
      return {"files", kEnforced, file_rules() ? concat(kMounts, ", ", landlock_name()) : kMounts,
              writable_text() + "; the real home is unseen"};
    }
    if (!file_rules())
      return {"files", kOff, "",
              "no mount namespace and no Landlock: all of the user's files can be read and written"};
    return {"files", kPartial, landlock_name(),
            concat("no mount namespace: other files cannot be opened, but their names can be tried, their "
                   "modes and times changed",
                   has_.landlock < kLandlockTruncate ? ", their content truncated" : "",
                   "; /dev/shm is the host's; nothing within a writable folder is read-only or hidden")};
  }

  [[nodiscard]] Protection git() const {
    if (std::ranges::any_of(blueprint_.anchored, &Anchor::git)) {
      return {"git", kPartial, concat(kMounts, ", sampling"),
              "the git folder is a read-only copy without credentials; a nested namespace can rename it, "
              "which ends the lane and is undone"};
    }
    if (has_.mounts)
      return {"git", kEnforced, kMounts, "the git folder is a read-only copy without credentials"};
    if (is_locked() && file_rules() && blueprint_.must_write.empty()) {
      return {"git", kPartial, landlock_name(),
              "no mount namespace: the git folder is read-only, but its config can be read"};
    }
    return {"git", kOff, "", "no mount namespace: the git folder can be written, and its config read"};
  }

  [[nodiscard]] Protection hidden() const {
    const auto& view = blueprint_.layout.view;
    Strings weak;
    for (const auto& path : blueprint_.layout.hidden) {
      const auto* item = view.governing(path);
      if (item == nullptr) continue;
      bool in_writable = false;
      for (const auto* outer = item; outer != nullptr; outer = view.enclosing(outer->first)) {
        in_writable = in_writable || outer->second.kind == Kind::kWritable;
      }
      const bool movable = in_writable && blueprint_.can_shed_mounts();
      if (has_.mounts ? !item->second.folder || movable : in_writable || !file_rules()) weak.push_back(path);
    }
    if (weak.empty())
      return {"hidden", kEnforced, has_.mounts ? kMounts : landlock_name(),
              join(blueprint_.layout.hidden, ", ")};
    if (!has_.mounts) return {"hidden", kOff, "", "no mount namespace; still seen: " + join(weak, ", ")};
    return {"hidden", kPartial, kMounts,
            concat("seen again if the host renames a new file over it",
                   blueprint_.can_shed_mounts() ? ", and a nested namespace can rename it" : "", ": ",
                   join(weak, ", "))};
  }

  [[nodiscard]] Protection network() const {
    if (has_.network)
      return {"network", kEnforced, "network namespace", "there is only the lane's own loopback"};
    const bool broker = !blueprint_.ruleset.only_ports.empty();
    const auto* open_broker =
        broker && !has_.host_loopback ? "; every local program can use the broker and its keys" : "";
    if (!has_.seccomp) {
      return {"network", kOff, "",
              concat("no network namespace and no seccomp: the host's network can be used", open_broker)};
    }
    if (!broker) {
      return {"network", kPartial, "seccomp",
              "no network namespace: IP sockets are refused, so there is no loopback either"};
    }
    if (has_.landlock < kLandlockTcp) {
      if (!has_.host_loopback)
        return {"network", kOff, "",
                concat("no network namespace: TCP reaches the host's network", open_broker)};
      return {"network", kPartial, "seccomp",
              "no network namespace: TCP reaches every port of this machine, and can listen on its loopback; "
              "the broker serves only this lane"};
    }
    return {"network", kPartial, "seccomp, " + landlock_name(),
            concat("no network namespace: TCP reaches the broker's port numbers at any address",
                   has_.host_loopback ? " of this machine" : "",
                   ", and can listen on a port that the kernel picks",
                   has_.host_loopback ? "; the broker serves only this lane" : open_broker)};
  }

  [[nodiscard]] Protection processes() const {
    if (has_.processes && has_.ipc) {
      return {"processes", kEnforced, "PID and IPC namespaces",
              "no host process is seen or signalled; nothing outlives the lane"};
    }
    if (has_.processes)
      return {"processes", kPartial, "PID namespace",
              "no IPC namespace: the host's System V objects can be reached"};
    if (!scopes())
      return {"processes", kOff, "",
              "no PID namespace: host processes are seen and can be signalled, and one may outlive the lane"};
    return {"processes", kPartial, landlock_name(),
            concat("no PID namespace: host processes are seen, though not signalled",
                   has_.ipc ? "" : "; the host's System V objects can be reached")};
  }

  [[nodiscard]] Protection sockets() const {
    const bool by_path = file_rules() && has_.landlock >= kLandlockSockets;
    const bool by_name = has_.network || scopes();
    Strings by;
    if (has_.mounts) by.emplace_back(kMounts);
    if (has_.network) by.emplace_back("network namespace");
    if (by_path || (scopes() && !has_.network)) by.push_back(landlock_name());
    if (by_path && by_name)
      return {"sockets", kEnforced, join(by, ", "), "no host socket is reached, by path or abstract name"};
    Strings gaps;
    if (!by_path) {
      gaps.emplace_back(has_.mounts ? "a host socket in a shown folder can be reached if it is made after "
                                      "the start, or under a relative name"
                                    : "host sockets can be reached by path");
    }
    if (!by_name) gaps.emplace_back("host sockets can be reached by abstract name");
    return {"sockets", by.empty() ? kOff : kPartial, join(by, ", "), join(gaps, "; ")};
  }

  [[nodiscard]] Protection terminal() const {
    const auto* by = has_.seccomp ? "new session, seccomp" : "new session";
    if (has_.mounts)
      return {"terminal", kEnforced, by, "no keystroke is pushed into a terminal of the host's"};
    return {"terminal", kPartial, by,
            "no mount namespace: no keystroke is pushed, but the user's other terminals can be opened"};
  }

  [[nodiscard]] Protection syscalls() const {
    if (!has_.seccomp) return {"syscalls", kOff, "", "no seccomp: every system call can be made"};
    const bool nesting = blueprint_.filters.front() == Filter::kCompat;
    return {"syscalls", kEnforced, "seccomp",
            concat("an allowlist, ", nesting ? "with" : "without", " nested user namespaces",
                   nesting && blueprint_.owns_proc ? "; these cannot mount a new /proc, since the lane keeps "
                                                     "root's uid on a file system that cannot map owners"
                                                   : "")};
  }

  [[nodiscard]] Protection privileges() const {
    if (!has_.mounts && blueprint_.layout.identity.root_outside) {
      return {"privileges", kPartial, "no_new_privs",
              "no user namespace: there are no capabilities, but the uid is 0"};
    }
    return {"privileges", kEnforced, has_.mounts ? "user namespace, no_new_privs" : "no_new_privs",
            "no capabilities, no setuid, and the uid is not 0"};
  }

  [[nodiscard]] Protection landlock() const {
    if (blueprint_.ruleset.handled == 0) {
      return {"landlock", scopes() ? kPartial : kOff, scopes() ? landlock_name() : "",
              "compat has no file rules, since they would forbid mounting"};
    }
    if (file_rules())
      return {"landlock", kEnforced, landlock_name(), "file rules hold apart from the mounts"};
    return {"landlock", kOff, "",
            landlock_shortfall(has_.landlock, kLandlockRenames).what + ": no file rule backs the mounts"};
  }

  void add_limits(wire::Contract& rows) const {
    const auto& [limits, by_cgroup, process_rlimit, sized_scratch, measured, at_start] = blueprint_.limits;
    constexpr const char* kCgroup = "cgroup v2";
    constexpr const char* kSampled = ", sampled: the lane is ended once it is beyond";
    if (limits.time.count() != 0)
      rows.push_back({"time_limit", kEnforced, "timer", format_duration(limits.time)});
    if (limits.memory != 0) {
      const auto size = format_size(limits.memory);
      rows.push_back(by_cgroup.memory
                         ? Protection{"memory_limit", kEnforced, kCgroup, size}
                         : Protection{"memory_limit", kPartial, "rlimit",
                                      concat(size, " for each process; the same in all", kSampled)});
    }
    if (limits.processes != 0) {
      const auto count = concat(limits.processes, " processes and threads");
      rows.push_back(by_cgroup.processes || process_rlimit
                         ? Protection{"process_limit", kEnforced, process_rlimit ? "rlimit" : kCgroup, count}
                         : Protection{"process_limit", kPartial, "sampling",
                                      concat("no cgroup, and no rlimit binds this user: ", count, kSampled)});
    }
    if (limits.disk != 0) {
      const auto size = format_size(limits.disk);
      rows.push_back(measured.empty()
                         ? Protection{"disk_limit", kEnforced, "tmpfs", size + " of scratch"}
                         : Protection{"disk_limit", kPartial, sized_scratch ? "tmpfs, sampling" : "sampling",
                                      concat(size, " of scratch, with ", join(measured, " and "), kSampled)});
    }
    if (limits.cpus != 0) {
      const auto count = count_of(limits.cpus, "processor");
      rows.push_back(by_cgroup.cpus ? Protection{"cpu_limit", kEnforced, kCgroup, count}
                                    : Protection{"cpu_limit", kPartial, "affinity",
                                                 count + ", which a process can widen again"});
    }
  }

  const Blueprint& blueprint_;
  const Features& has_;
};

}  // namespace

wire::Contract contract_of(const Blueprint& blueprint) {
  const Drafter drafter(blueprint);
  return blueprint.outer ? drafter.for_narrowing(blueprint.outer->contract) : drafter.for_lane();
}

}  // namespace lanekeep::guard
