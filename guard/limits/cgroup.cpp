#include "guard/limits/cgroup.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <csignal>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::string_view kCgroupRoot = "/sys/fs/cgroup";
constexpr std::string_view kCgroupPrefix = "lanekeep-";
constexpr const char* kLeaf = "/lane";
constexpr const char* kEngineLeaf = "/engine";
constexpr std::uint64_t kCpuPeriod = 100'000;  // Microseconds.

std::string current_cgroup() {
  for (const auto& line : split(read_file("/proc/self/cgroup").value_or(""), '\n')) {
    if (line.starts_with("0::/")) return path_join(kCgroupRoot, line.substr(4));
  }
  return {};
}

// Root can write to every cgroup, but only those marked for it are not some manager's business.
bool is_delegated(const std::string& folder) {
  if (::access(folder.c_str(), W_OK) != 0 || ::access((folder + "/cgroup.procs").c_str(), W_OK) != 0)
    return false;
  return ::geteuid() != 0 || folder == kCgroupRoot ||
         ::getxattr(folder.c_str(), "trusted.delegate", nullptr, 0) > 0 ||
         ::getxattr(folder.c_str(), "user.delegate", nullptr, 0) > 0;
}

void remove_cgroup(const std::string& folder) {
  if (::rmdir(folder.c_str()) == 0) return;
  for (const auto& [name, type] : list_with_types(folder)) {
    if (type == DT_DIR) remove_cgroup(path_join(folder, name));
  }
  ::rmdir(folder.c_str());
}

// A caller that was killed leaves its lane's cgroup behind, empty.
void remove_stale_cgroups(const std::string& folder) {
  for (const auto& name : list_folder(folder).value_or(Strings{})) {
    const auto parts = split(name, '-');
    const auto owner =
        name.starts_with(kCgroupPrefix) && parts.size() == 3 ? parse_number(parts[1]) : std::nullopt;
    if (owner && ::kill(static_cast<pid_t>(*owner), 0) != 0 && errno == ESRCH)
      remove_cgroup(path_join(folder, name));
  }
}

}  // namespace

std::optional<Delegation> find_delegation() {
  const auto current = current_cgroup();
  if (current.empty()) return std::nullopt;
  // A cgroup that holds processes cannot give its children controllers, so as a rule ours is a sibling.
  for (const auto& folder : {current, parent_of(current)}) {
    const auto names = split(trim(read_file(folder + "/cgroup.subtree_control").value_or("")), ' ');
    const auto has = [&](const char* name) { return std::ranges::count(names, name) != 0; };
    if ((has("memory") || has("pids")) && is_delegated(folder)) {
      return Delegation{folder, {has("memory"), has("pids"), has("cpu")}};
    }
  }
  return std::nullopt;
}

bool owns_current_cgroup() {
  const auto current = current_cgroup();
  return ::geteuid() == 0 || ::access((current + "/cgroup.procs").c_str(), W_OK) == 0;
}

std::optional<Cgroup> Cgroup::make(const wire::Boundary& boundary, Tenants tenants) {
  const auto& limits = boundary.limits;
  const bool engine = tenants == Tenants::kCommandAndEngine;
  const bool nesting = engine || boundary.profile == wire::Profile::kCompat;
  if (!nesting && limits.memory == 0 && limits.processes == 0 && limits.cpus == 0) return std::nullopt;
  const auto delegation = find_delegation();
  if (!delegation) return std::nullopt;
  remove_stale_cgroups(delegation->folder);
  static int count = 0;
  const auto folder = concat(delegation->folder, '/', kCgroupPrefix, ::getpid(), '-', ++count);
  if (::mkdir(folder.c_str(), 0755) != 0) return std::nullopt;

  Cgroup made(folder);
  const auto set = [&](const char* file, const std::string& value) {
    const auto fd = open_file(path_join(folder, file), O_WRONLY);
    return fd && write_all(fd->get(), value);
  };
  made.controllers_ = {
      .memory = limits.memory != 0 && set("memory.max", concat(limits.memory)),
      .processes = limits.processes != 0 && set("pids.max", concat(limits.processes)),
      .cpus = limits.cpus != 0 && set("cpu.max", concat(limits.cpus * kCpuPeriod, ' ', kCpuPeriod))};
  if (made.controllers_.memory) set("memory.swap.max", "0");  // The file is missing where there is no swap.
  // A nested cgroup namespace can change the cgroup that it starts in, so there the limits are one level up.
  const auto leaf = nesting ? folder + kLeaf : folder;
  if (nesting && (!set("cgroup.max.descendants", engine ? "4096" : "1") || ::mkdir(leaf.c_str(), 0755) != 0))
    return std::nullopt;
  made.entrance_.reset(::open(path_join(leaf, "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
  if (!made.entrance_) return std::nullopt;
  if (!engine) return made;
  // The engine divides its own among the containers.
  if (!set("cgroup.subtree_control", "+cpu +cpuset +memory +pids") ||
      ::mkdir((folder + kEngineLeaf).c_str(), 0755) != 0) {
    return std::nullopt;
  }
  made.engine_entrance_.reset(
      ::open(concat(folder, kEngineLeaf, "/cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
  if (!made.engine_entrance_) return std::nullopt;
  return made;
}

Cgroup::Cgroup(Cgroup&& other) noexcept
    : folder_(std::exchange(other.folder_, {})),
      controllers_(other.controllers_),
      entrance_(std::move(other.entrance_)),
      engine_entrance_(std::move(other.engine_entrance_)) {}

Cgroup::~Cgroup() {
  if (!folder_.empty()) remove_cgroup(folder_);
}

// A container may reach a limit of its own, which is not the lane's.
bool Cgroup::ran_out_of_memory() const {
  return counted("memory.events", "oom_kill") && (!engine_entrance_ || counted("memory.events.local", "oom"));
}

bool Cgroup::ran_out_of_processes() const {
  return counted(engine_entrance_ ? "pids.events.local" : "pids.events", "max");
}

bool Cgroup::counted(const char* file, std::string_view event) const {
  return std::ranges::any_of(
      split(read_file(path_join(folder_, file)).value_or(""), '\n'),
      [&](const auto& line) { return line.starts_with(concat(event, ' ')) && !line.ends_with(" 0"); });
}

}  // namespace lanekeep::guard
