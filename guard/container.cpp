#include "guard/container.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/units.hpp"
#include "guard/blueprint.hpp"
#include "guard/kernel/network.hpp"

namespace lanekeep::guard {
namespace {

// cgroup v1 has a number this large where v2 says "max".
constexpr std::uint64_t kAsGoodAsNoLimit = std::uint64_t{1} << 60;

// gVisor has no setgroups file, and brings the loopback up by itself, so only the outcome is judged.
bool enter_empty_network() {
  const Ids own{::geteuid(), ::getegid()};
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
  (void)write_kernel_file("/proc/self/setgroups", "deny");
  (void)write_kernel_file("/proc/self/uid_map", concat(own.uid, ' ', own.uid, " 1"));
  (void)write_kernel_file("/proc/self/gid_map", concat(own.gid, ' ', own.gid, " 1"));
  ifreq request{.ifr_ifrn = {"lo"}};
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  ::ioctl(UniqueFd(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)).get(), SIOCSIFFLAGS, &request);
  return ::geteuid() == own.uid && ::getegid() == own.gid && listen_on_loopback(0) && has_only_loopback();
}

// The words of a file of the container's cgroup, by its name in version 2 or else in version 1.
Strings cgroup_words(std::string_view name, std::string_view older_name) {
  auto text = read_file(concat("/sys/fs/cgroup/", name));
  if (!text) text = read_file(concat("/sys/fs/cgroup/", older_name));
  auto line = text.value_or("");
  std::ranges::replace(line, '\n', ' ');
  return split(line, ' ');
}

std::uint64_t number_in(const Strings& words, std::size_t index = 0) {
  const auto number = index < words.size() ? parse_number(words[index]).value_or(0) : 0;
  return number < kAsGoodAsNoLimit ? number : 0;
}

Result<wire::Protection> network_in_container(const Features& has) {
  if (has.only_loopback)
    return wire::Protection{"network", wire::Status::kEnforced, "container",
                            "there is only the lane's own loopback"};
  // Without Landlock, the lane could take over a process that the engine has just started beside it.
  if (has.host_loopback && has.landlock >= kLandlockRenames) {
    return wire::Protection{
        "network", wire::Status::kEnforced, "seccomp",
        "each socket is tied to the container's loopback; only TCP over IPv4 can be used"};
  }
  return fail(
      "the container has a network, and the lane cannot be kept from it: that takes user namespaces, or else "
      "Landlock and seccomp's notifications; use a node with Linux 5.19 or later that has Landlock enabled");
}

}  // namespace

bool has_only_loopback() {
  ifaddrs* interfaces = nullptr;
  if (::getifaddrs(&interfaces) != 0) return false;
  bool only = true;
  for (const auto* one = interfaces; one != nullptr; one = one->ifa_next)
    only = only && (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP;
  ::freeifaddrs(interfaces);
  return only;
}

void try_to_leave_network() {
  if (works_in_a_child(0, enter_empty_network)) enter_empty_network();
}

wire::Limits limits_of_container() {
  const auto quota = cgroup_words("cpu.max", "cpu/cpu.cfs_quota_us");
  const auto period =
      quota.size() > 1 ? number_in(quota, 1) : number_in(cgroup_words("cpu.max", "cpu/cpu.cfs_period_us"));
  return {.memory = number_in(cgroup_words("memory.max", "memory/memory.limit_in_bytes")),
          .processes = number_in(cgroup_words("pids.max", "pids/pids.max")),
          .cpus = period == 0 ? 0 : (number_in(quota) + period - 1) / period};
}

Controllers kept_by(const wire::Limits& container, const wire::Limits& wanted) {
  const auto keeps = [](std::uint64_t limit, std::uint64_t most) { return limit != 0 && limit <= most; };
  return {.memory = keeps(container.memory, wanted.memory),
          .processes = keeps(container.processes, wanted.processes),
          .cpus = keeps(container.cpus, wanted.cpus)};
}

bool container_ran_out_of_memory() {
  const auto words = cgroup_words("memory.events", "memory/memory.oom_control");
  return number_in(words, std::ranges::find(words, "oom_kill") - words.begin() + 1) != 0;
}

Result<> report_container(wire::Contract& contract, const Blueprint& blueprint, wire::Effort effort) {
  using enum wire::Status;
  const auto& has = blueprint.features;
  const auto set = [&](wire::Protection row) {
    const auto same = std::ranges::find(contract, row.name, &wire::Protection::name);
    (same == contract.end() ? contract.emplace_back() : *same) = std::move(row);
  };
  const bool locked = blueprint.profile == wire::Profile::kLocked;
  if (!has.mounts && has.landlock >= kLandlockTruncate) {
    set({"files", kEnforced, concat("container, Landlock ABI ", has.landlock),
         concat("no file of the host's is there, and only ", locked ? "" : "the work tree and ",
                "scratch can be written")});
  } else if (!has.mounts) {
    // Podman on Red Hat's systems puts the host's subscription there, and does not list it as a mount.
    if (has.landlock < kLandlockRenames && !list_folder("/run/secrets").value_or(Strings{}).empty())
      return fail(
          "the container has files in /run/secrets, which nothing here can hide; have the engine leave them "
          "out");
    if (locked && effort != wire::Effort::kBestEffort) {
      return fail(
          "this container has neither mount namespaces nor Landlock, so the work tree cannot be made "
          "read-only; use another runtime, or pass --best-effort");
    }
    set({"files", locked ? kPartial : kEnforced, "container",
         locked ? "no file of the host's is there, but the copy of the work tree can be written"
                : "no file of the host's is there, and what is written outside the work tree and HOME is "
                  "thrown away"});
  }
  if (!has.mounts && blueprint.layout.repository) {
    set({"git", kPartial, "container",
         "your git is out of reach; the lane's copy of it has no credentials and is thrown away, but can be "
         "written"});
  }
  if (!has.network) set(TRY(network_in_container(has)));
  if (!has.processes)
    set({"processes", kEnforced, "container",
         "no host process is seen or signalled; nothing outlives the lane"});
  set({"sockets", kEnforced, "container", "no host socket is there"});
  set({"terminal", kEnforced, "container", "no terminal of the host's is there"});

  const auto found = limits_of_container();
  const auto& setup = blueprint.limits;
  constexpr const char* kBy = "the container's cgroup";
  if (setup.by_cgroup.memory || setup.limits.memory == 0) {
    set(found.memory != 0
            ? wire::Protection{"memory_limit", kEnforced, kBy, format_size(found.memory)}
            : wire::Protection{"memory_limit", kOff, "", "none shows in the container; --memory sets one"});
  }
  if (setup.by_cgroup.processes)
    set({"process_limit", kEnforced, kBy, concat(found.processes, " processes and threads")});
  if (setup.by_cgroup.cpus || (setup.limits.cpus == 0 && found.cpus != 0))
    set({"cpu_limit", kEnforced, kBy, count_of(found.cpus, "processor")});
  return {};
}

}  // namespace lanekeep::guard
