#include "vmctl/qemu/process.hpp"

#include <algorithm>
#include <array>

#include "common/sys/path.hpp"

namespace lanekeep::vm {

Result<std::string> token_of(pid_t pid) {
  return concat(boot_id(), '/', pid_namespace(), '/', pid, '/', TRY(start_time_of(pid)));
}

bool has_ended(std::string_view token) {
  if (contains(token, "+")) return std::ranges::all_of(split(token, '+'), has_ended);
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

std::vector<Process> processes_serving(const std::string& folder, uid_t user) {
  std::vector<Process> found;
  for (const auto pid : processes_of(user)) {
    Process process{pid, command_line_of(pid)};
    if (serves(process.argv, folder)) found.push_back(std::move(process));
  }
  return found;
}

}  // namespace lanekeep::vm
