// lane-guest supervise                      runs one plan, speaking to `lane` on stdin and stdout
// lane-guest engine                         in a lane: serves the container engine's socket, which is stdin
// lane-guest hold SECONDS                   is the first process of a lane's container
// lane-guest unpack WORKTREE STATE [HOME]   makes the work tree and HOME from the archive on stdin
// lane-guest pack WORKTREE STATE [HOME]     writes what changed since, and HOME, to stdout
// lane-guest settle WORKTREE STATE          as pack, and those changes then count no more
// lane-guest claim WORKTREE STATE [HOME]    as unpack, but root starts it and it goes on as the agent
// lane-guest pack-later WORKTREE STATE HOME as pack, once a byte has come on stdin
#include <fcntl.h>

#include <csignal>

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/transfer_layout.hpp"
#include "guest/container.hpp"
#include "guest/engine_starter.hpp"
#include "guest/lent_git.hpp"
#include "guest/supervisor.hpp"
#include "guest/transfer/transfer.hpp"

namespace {

lanekeep::Result<> run(const lanekeep::Strings& words) {
  using namespace lanekeep;
  if (words == Strings{"supervise"}) return guest::supervise(UniqueFd(STDIN_FILENO), UniqueFd(STDOUT_FILENO));
  if (words == Strings{"engine"}) return guest::start_engine_on_demand(STDIN_FILENO);
  if (const auto seconds = words.size() == 2 && words[0] == "hold" ? parse_number(words[1]) : std::nullopt)
    return guest::hold_container(std::chrono::seconds(*seconds));
  if (words.size() == 3 || words.size() == 4) {
    const auto home = words.size() == 4 ? words[3] : "";
    if (words[0] == "claim") TRY(guest::claim(words[1], words[2]));
    if (words[0] == "unpack" || words[0] == "claim")
      return guest::unpack(words[1], words[2], STDIN_FILENO, home);
    if (char byte = 0; words[0] == "pack-later" && ::read(STDIN_FILENO, &byte, 1) != 1) return {};
    if (words[0] == "pack" || words[0] == "pack-later")
      return guest::pack(words[1], words[2], STDOUT_FILENO, home);
    if (words[0] == "settle") return guest::settle(words[1], words[2], STDOUT_FILENO);
  }
  return fail("this program is started by `lane`; see `lane --help`");
}

}  // namespace

int main(int argc, char** argv) {
  const bool as_git = lanekeep::guest::is_called_as_git(argv[0]);
  if (!as_git) std::signal(SIGPIPE, SIG_IGN);
  const lanekeep::UniqueFd input(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  const auto done =
      as_git ? lanekeep::guest::become_lent_git({argv, argv + argc}) : run({argv + 1, argv + argc});
  if (done && ::getpid() != 1) lanekeep::guest::wait_until_received(input.get());
  if (done) return 0;
  lanekeep::print_error("lane-guest: " + lanekeep::printable(done.error().message) + '\n');
  return done.error().code == ENOTEMPTY ? lanekeep::wire::layout::kPathTaken : 125;
}
