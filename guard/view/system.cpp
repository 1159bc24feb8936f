#include "guard/view/system.hpp"

#include <sys/stat.h>

#include <array>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

struct SystemPath {
  const char* path;
  std::string_view why;
};

constexpr std::string_view kSystem = "part of the system";
constexpr std::string_view kMachineFacts = "how tools count processors and memory";
constexpr std::string_view kPackageData = "an index that installed tools need";

// /run, /var and /srv are left out: they hold the host's sockets and its services' data.
constexpr std::array kSystemPaths{
    SystemPath{"/usr", kSystem},
    SystemPath{"/bin", kSystem},
    SystemPath{"/sbin", kSystem},
    SystemPath{"/lib", kSystem},
    SystemPath{"/lib32", kSystem},
    SystemPath{"/lib64", kSystem},
    SystemPath{"/libx32", kSystem},
    SystemPath{"/opt", kSystem},
    SystemPath{"/etc", "the system's settings"},
    SystemPath{"/nix/store", kSystem},
    SystemPath{"/gnu/store", kSystem},
    SystemPath{"/snap", kSystem},
    SystemPath{"/sys/devices/system", kMachineFacts},
    SystemPath{"/sys/kernel/mm", kMachineFacts},
    SystemPath{"/sys/fs/cgroup", kMachineFacts},
    SystemPath{"/var/lib/dpkg", kPackageData},
    SystemPath{"/var/lib/rpm", kPackageData},
    SystemPath{"/var/lib/gems", kPackageData},
    SystemPath{"/var/lib/ghc", kPackageData},
    SystemPath{"/var/lib/texmf", kPackageData},
    SystemPath{"/var/lib/ca-certificates", kPackageData},
    SystemPath{"/var/cache/fontconfig", kPackageData},
};

constexpr std::array<std::pair<const char*, const char*>, 5> kDeviceLinks{{
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
}};

// The ones in `folder` that others may not read, or of which that cannot be told.
Strings private_files_in(const std::string& folder) {
  Strings found;
  for (Strings left{folder}; !left.empty();) {
    const auto here = std::move(left.back());
    left.pop_back();
    const auto listed = empty_if_absent(list_or_fail(here));
    if (!listed) {
      found.push_back(here);
      continue;
    }
    for (const auto& [name, type] : *listed) {
      if (type == DT_LNK) continue;
      auto path = path_join(here, name);
      struct stat status {};
      if (::lstat(path.c_str(), &status) != 0 && is_absence(errno)) continue;
      const mode_t needed = type == DT_DIR ? S_IROTH | S_IXOTH : S_IROTH;
      if ((status.st_mode & needed) != needed) {
        found.push_back(std::move(path));
      } else if (type == DT_DIR) {
        left.push_back(std::move(path));
      }
    }
  }
  return found;
}

}  // namespace

void show_system(View& view) {
  for (const auto& [path, why] : kSystemPaths) {
    show_if_present(view, path, why);
    // Not where a symlink has led elsewhere.
    if (const auto* item = view.governing(path); item != nullptr && item->first == path && view.shows(path))
      view.put(path, {.source = path, .why = why, .folder = item->second.folder, .system = true});
  }
  for (const char* path : kDevices) {
    view.put(path, {.kind = Kind::kDevice,
                    .source = path,
                    .why = "an everyday device",
                    .folder = false,
                    .system = true});
  }
  for (const auto& [path, content] : kDeviceLinks) {
    view.put(path, {.kind = Kind::kLink, .source = content, .why = kSystem, .folder = false});
  }
  for (const char* path : kScratchFolders) {
    view.put(path, {.kind = Kind::kScratch, .why = "the lane has its own, which starts empty"});
  }
  view.put("/dev/pts", {.kind = Kind::kTerminals, .why = "the lane has its own terminals"});
  // mq_open uses no path, but Landlock judges it by this folder.
  view.put("/dev/mqueue", {.kind = Kind::kQueues, .why = "the lane has its own message queues"});
  view.put("/proc", {.kind = Kind::kProcesses, .why = "the lane sees only its own processes"});
}

bool is_reserved(std::string_view path) {
  return path == "/" || path == "/dev" || is_within(path, "/dev/pts") || is_within(path, "/proc") ||
         is_within(path, "/lane");
}

void hide_private_files_in_etc(View& view) {
  for (const auto& path : private_files_in("/etc")) {
    if (const auto* item = view.governing(path); item == nullptr || item->first != "/etc") continue;
    view.put(path, {.kind = Kind::kHidden, .why = "only root may read it", .folder = is_folder(path)});
  }
}

Result<> hide_host_sockets(View& view) {
  for (const auto& line : split(TRY(read_file("/proc/self/net/unix")), '\n')) {
    const auto start = line.find(" /");
    if (start == std::string::npos) continue;
    const auto route = trace(line.substr(start + 1));
    if (!route || !S_ISSOCK(route->mode) || !view.shows(route->end)) continue;
    if (view.governing(route->end)->second.sockets) continue;
    view.put(route->end, {.kind = Kind::kHidden, .why = "a socket of the host's", .folder = false});
  }
  return {};
}

}  // namespace lanekeep::guard
