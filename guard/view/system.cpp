#include "guard/view/system.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/lane_card.hpp"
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

constexpr std::array kDevices{"/dev/null",   "/dev/zero",    "/dev/full",
                              "/dev/random", "/dev/urandom", "/dev/tty"};

constexpr std::array<std::pair<const char*, const char*>, 5> kDeviceLinks{{
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
}};

constexpr std::array kScratchFolders{"/tmp", "/var/tmp", "/dev/shm"};

// In a range that neither distributions nor systemd hand out, so that it owns no file in /etc.
constexpr uid_t kIdForRoot = 61000;

constexpr const char* kSystemProfile = "/lane/profile";

// Debian's /etc/profile sets PATH afresh. This one runs it, then puts back in front what was there.
constexpr std::string_view kProfileEnd = R"(
lane_path=$lane_path:$PATH: PATH=
while [ -n "$lane_path" ]; do
  lane_folder=${lane_path%%:*} lane_path=${lane_path#*:}
  case :$PATH: in *:"$lane_folder":*) ;; *) [ -z "$lane_folder" ] || PATH=${PATH:+$PATH:}$lane_folder ;; esac
done
export PATH
unset lane_path lane_folder
)";

// The line of a passwd or group file whose third field is `id`.
std::string_view line_with_id(std::string_view text, unsigned id) {
  const auto field = concat(':', id, ':');
  while (!text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const auto second_colon = line.find(':', line.find(':') + 1);
    if (second_colon != std::string_view::npos && line.substr(second_colon).starts_with(field)) return line;
  }
  return {};
}

// Replaces the file that `path` leads to, if there is one, with what `edit` makes of its text.
template <typename Edit>
void replace_file(View& view, const char* path, std::string_view why, const Edit& edit) {
  const auto real = real_path(path);
  if (!real || view.is(*real, Kind::kHidden)) return;
  const auto text = read_file(*real);
  if (!text) return;
  view.put(*real, {.kind = Kind::kGenerated, .source = edit(*text), .why = why, .folder = false});
}

}  // namespace

Identity find_identity(const Environment& environment) {
  const auto uid = ::geteuid();
  const auto gid = ::getegid();
  Identity identity{
      .uid = uid == 0 ? kIdForRoot : uid, .gid = gid == 0 ? kIdForRoot : gid, .root_outside = uid == 0};
  // A static program has no name service, so an account from a directory is known only by USER.
  const auto accounts = read_file("/etc/passwd").value_or("");
  const auto line = line_with_id(accounts, uid);
  identity.name = line.empty() ? variable(environment, "USER") : line.substr(0, line.find(':'));
  if (uid == 0 || identity.name.empty() || identity.name.find_first_of(":\n") != std::string::npos) {
    identity.name = "lane";
  }
  const auto without_shell = line.substr(0, line.rfind(':'));
  identity.account_home = without_shell.substr(without_shell.rfind(':') + 1);
  return identity;
}

void show_system(View& view) {
  for (const auto& [path, why] : kSystemPaths) show_if_present(view, path, why);
  for (const char* path : kDevices) {
    view.put(path, {.kind = Kind::kDevice, .source = path, .why = "an everyday device", .folder = false});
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

void show_generated_files(View& view, const Identity& identity, const Strings& path_first) {
  replace_file(view, "/etc/passwd", "gives the lane's user a name and its private HOME",
               [&](std::string text) {
                 const auto line = line_with_id(text, identity.uid);
                 if (!line.empty()) text.erase(line.data() - text.data(), line.size() + 1);
                 const char* shell = path_exists("/bin/bash") ? "/bin/bash" : "/bin/sh";
                 return concat(identity.name, ":x:", identity.uid, ':', identity.gid,
                               "::", wire::kPrivateHome, ':', shell, '\n', text);
               });
  replace_file(view, "/etc/group", "gives the lane's group a name", [&](const std::string& text) {
    if (!line_with_id(text, identity.gid).empty()) return text;
    return concat(identity.name, ":x:", identity.gid, ":\n", text);
  });
  replace_file(view, "/etc/hosts", "puts this machine's name on the lane's loopback", [](const std::string&) {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    // The broker listens on 127.0.0.1 alone, and Node 18 tries only a name's first address.
    return concat("127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\n127.0.1.1 ", name.data(), '\n');
  });
  replace_file(view, "/etc/profile", "keeps the whole PATH in a login shell", [&](const std::string& text) {
    view.put(kSystemProfile,
             {.kind = Kind::kGenerated, .source = text, .why = "the system's /etc/profile", .folder = false});
    return concat("lane_path=", shell_quote(join(path_first, ":")), ":${PATH-}\n. ", kSystemProfile,
                  kProfileEnd);
  });
}

Strings private_files_in(const std::string& folder) {
  Strings found;
  for (Strings left{folder}; !left.empty();) {
    const auto here = std::move(left.back());
    left.pop_back();
    for (const auto& [name, type] : list_with_types(here)) {
      if (type == DT_LNK) continue;
      auto path = path_join(here, name);
      struct stat status {};
      if (::lstat(path.c_str(), &status) != 0) continue;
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

void hide_private_files_in_etc(View& view) {
  for (const auto& path : private_files_in("/etc")) {
    if (const auto* item = view.governing(path); item == nullptr || item->first != "/etc") continue;
    view.put(path, {.kind = Kind::kHidden, .why = "only root may read it", .folder = is_folder(path)});
  }
}

void hide_host_sockets(View& view) {
  for (const auto& line : split(read_file("/proc/net/unix").value_or(""), '\n')) {
    const auto start = line.find(" /");
    if (start == std::string::npos) continue;
    const auto route = trace(line.substr(start + 1));
    if (!route || !S_ISSOCK(route->mode) || !view.shows(route->end)) continue;
    if (view.governing(route->end)->second.sockets) continue;
    view.put(route->end, {.kind = Kind::kHidden, .why = "a socket of the host's", .folder = false});
  }
}

}  // namespace lanekeep::guard
