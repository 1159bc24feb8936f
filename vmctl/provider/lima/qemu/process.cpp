#include "vmctl/provider/lima/qemu/process.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::vm {
namespace {

std::string boot_id() {
  return std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value_or("?")));
}
std::string pid_namespace() { return read_link("/proc/self/ns/pid").value_or("?"); }

// Fails with ESRCH for a process that has ended, collected or not.
Result<std::string> start_time_of(pid_t pid) {
  const auto gone = tl::unexpected(Error{concat("there is no process ", pid), ESRCH});
  const auto stat = read_file(concat("/proc/", pid, "/stat"));
  if (!stat && ::kill(pid, 0) != 0 && errno == ESRCH) return gone;
  if (!stat) return fail(stat.error().message);
  // The program's name comes before these, in brackets, and may hold anything.
  const auto fields = split(stat->substr(stat->rfind(')') + 1), ' ');
  if (fields.size() < 20 || fields[0] == "Z" || fields[0] == "X") return gone;
  return fields[19];
}

}  // namespace

Result<std::string> token_of(pid_t pid) {
  return concat(boot_id(), '/', pid_namespace(), '/', pid, '/', TRY(start_time_of(pid)));
}

bool has_ended(std::string_view token) {
  const auto parts = split(token, '/');
  if (parts.size() != 4) return false;
  if (parts[0] != boot_id()) return true;
  if (parts[1] != pid_namespace()) return false;
  const auto started = start_time_of(static_cast<pid_t>(parse_number(parts[2]).value_or(0)));
  return started ? *started != parts[3] : started.error().code == ESRCH;
}

bool serves(const Strings& argv, std::string_view folder) {
  if (argv.empty()) return false;
  const auto inside = concat(folder, '/');
  // An ssh that holds a shared connection renames itself after its socket.
  if (argv[0].starts_with("ssh: " + inside)) return true;
  const auto program = name_of(argv[0]);
  constexpr std::array kPrograms{"limactl", "lane-qemu", "qemu-", "ssh"};
  return std::ranges::any_of(kPrograms, [&](const char* known) { return program.starts_with(known); }) &&
         std::ranges::any_of(argv, [&](const std::string& word) { return contains(word, inside); });
}

Strings command_line_of(pid_t pid) {
  return split(read_file(concat("/proc/", pid, "/cmdline")).value_or(""), '\0');
}

std::vector<Process> processes_serving(const std::string& folder, uid_t user) {
  std::vector<Process> found;
  for (const auto& name : list_folder("/proc").value_or(Strings{})) {
    const auto pid = parse_number(name);
    struct stat status {};
    if (!pid || ::stat(("/proc/" + name).c_str(), &status) != 0 || status.st_uid != user) continue;
    Process process{static_cast<pid_t>(*pid), command_line_of(static_cast<pid_t>(*pid))};
    if (serves(process.argv, folder)) found.push_back(std::move(process));
  }
  return found;
}

}  // namespace lanekeep::vm
