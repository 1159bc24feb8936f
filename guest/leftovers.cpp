#include "guest/leftovers.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace lanekeep::guest {
namespace {

// A signal handler can reach only what is global.
Strings leftover_files;
pid_t supervisor_id = 0, host_id = 0;

void end_if_orphaned(int /*signal*/) {
  if (::getpid() != supervisor_id || ::getppid() == host_id) return;
  remove_leftovers();
  ::_exit(1);
}

}  // namespace

void remove_when_orphaned(Strings files) {
  leftover_files = std::move(files);
  supervisor_id = ::getpid();
  host_id = ::getppid();
  struct sigaction action {};
  action.sa_handler = end_if_orphaned;
  action.sa_flags = SA_RESTART;
  // In place of SIGKILL, and like it, SIGCONT reaches a process that is stopped.
  if (::sigaction(SIGCONT, &action, nullptr) == 0) ::prctl(PR_SET_PDEATHSIG, SIGCONT);
}

void remove_leftovers() {
  if (::getpid() != supervisor_id) return;
  for (const auto& file : leftover_files) ::unlink(file.c_str());
}

}  // namespace lanekeep::guest
