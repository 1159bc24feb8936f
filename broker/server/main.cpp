// lane-broker: one lane's only way out. `lane` starts it, with a socket as its stdin.
#include <sys/stat.h>

#include <csignal>

#include "broker/server/keyed_command.hpp"
#include "broker/server/service.hpp"

int main(int argc, char** argv) {
  using namespace lanekeep;
  struct stat input {};
  if (::fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
    print_error("lane-broker: `lane run` starts this program; it is of no use alone\n");
    return 2;
  }
  ::signal(SIGPIPE, SIG_IGN);
  if (argc > 1 && argv[1] == broker::kHelperFlag) return broker::run_helper(STDIN_FILENO);
  broker::run_service(STDIN_FILENO);
}
