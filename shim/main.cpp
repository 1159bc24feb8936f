#include <cstdint>
#include <cstdlib>
#include <exception>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "shim/real_git.hpp"
#include "shim/refusing.hpp"

namespace {

// An ELF note with no content. It is how a shim knows another when it looks for the real git.
struct Note {
  std::uint32_t name_size = sizeof LANEKEEP_SHIM_NOTE;
  std::uint32_t content_size = 0;
  std::uint32_t type = 1;
  char name[20] = LANEKEEP_SHIM_NOTE;
};
[[gnu::used, gnu::section(".note.lanekeep"), gnu::aligned(4)]] constexpr Note kNote;

constexpr int kNoGit = 127;

}  // namespace

// The library's own handler would bring in a demangler, a twentieth of the size that this program may have.
void __gnu_cxx::__verbose_terminate_handler() { std::abort(); }

int main(int argc, char** argv) {
  using namespace lanekeep;
  Strings words(argv + (argc > 0 ? 1 : 0), argv + argc);
  // git-receive-pack and its like are links to git, and so lead here once the shim stands in git's place.
  const auto name = name_of(argc > 0 ? argv[0] : "");
  if (name == "git-receive-pack" || name == "git-upload-pack" || name == "git-upload-archive") {
    words.insert(words.begin(), name.substr(4));
  }

  auto environment = current_environment();
  const auto card = wire::read_lane_card();
  shim::RealGit git(environment, card);
  auto decision = shim::decide(words, std::move(environment), card, git);
  if (!decision.allowed) {
    shim::refuse(words, decision, card);
    return shim::kRefused;
  }
  if (decision.answer) {
    if (decision.ruling.absent) {
      print_error(concat("git: '", printable(decision.call.subcommand()),
                         "' is not a git command. See 'git --help'.\n"));
    }
    return *decision.answer;
  }
  print_error(concat("git (lanekeep): ", printable(git.become(std::move(decision.call)).message), '\n'));
  return kNoGit;
}
