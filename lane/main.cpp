#include <fcntl.h>

#include <csignal>

#include "common/host/console.hpp"
#include "common/sys/output.hpp"
#include "lane/cli/commands.hpp"
#include "lane/run/debugging.hpp"

int main(int argc, char** argv) {
  // A closed standard stream would otherwise be the next file that is opened.
  for (int fd = 0; fd < 3; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) != fd) return lanekeep::cli::kOwnFailure;
  }
  // A reader that leaves is an error to handle, not a reason to skip cleaning up.
  std::signal(SIGPIPE, SIG_IGN);
  if (const auto logging = lanekeep::run::start_debug_log(); !logging) {
    lanekeep::console::say(logging.error().message, lanekeep::Tone::kBad);
    return lanekeep::cli::kOwnFailure;
  }
  const int status = lanekeep::cli::dispatch(lanekeep::cli::all_commands(), {argv + 1, argv + argc});
  return lanekeep::exit_status_after_output("lane", status, lanekeep::cli::kOwnFailure);
}
