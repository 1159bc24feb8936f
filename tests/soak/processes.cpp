#include "tests/soak/processes.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

void adopt_orphans() {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) must<void>(fail_errno("cannot adopt orphans"));
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::vector<pid_t> found{ancestor};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto tasks = concat("/proc/", found[next], "/task/");
    for (const auto& task : list_folder(tasks).value_or(Strings{})) {
      for (const auto& child : split(read_file(concat(tasks, task, "/children")).value_or(""), ' '))
        found.push_back(std::stoi(child));
    }
  }
  found.erase(found.begin());
  return found;
}

std::string command_line_of(pid_t pid) {
  return join(split(read_file(concat("/proc/", pid, "/cmdline")).value_or(""), '\0'), " ");
}

bool kill_descendant(pid_t pid) {
  // The descriptor stays with the process, should its number be used again.
  const UniqueFd process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  for (pid_t above = pid; above != ::getpid();) {
    const auto status = read_file(concat("/proc/", above, "/status")).value_or("");
    const auto field = status.find("\nPPid:");
    if (field == std::string::npos) return false;
    above = std::stoi(status.substr(field + 6));
  }
  return process && ::syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0) == 0;
}

Strings processes_left() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (std::chrono::steady_clock::now() < deadline) {
    const pid_t ended = ::waitpid(-1, nullptr, WNOHANG | __WALL);
    if (ended < 0) return {};
    if (ended == 0) std::this_thread::sleep_for(5ms);
  }
  Strings left;
  for (const pid_t pid : descendants_of(::getpid())) {
    left.push_back(concat(pid, ": ", command_line_of(pid)));
    kill_descendant(pid);
  }
  return left;
}

}  // namespace lanekeep::test
