#include <csignal>

#include "vmctl/cli/parser.hpp"

int main(int argc, char** argv) {
  // A reader that leaves is an error to handle, not a reason to skip cleaning up.
  std::signal(SIGPIPE, SIG_IGN);
  return lanekeep::cli::dispatch(lanekeep::cli::all_commands(), {argv + 1, argv + argc});
}
