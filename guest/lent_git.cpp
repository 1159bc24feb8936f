#include "guest/lent_git.hpp"

#include <unistd.h>

#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::guest {
namespace {

constexpr std::string_view kLent = "/usr/lib/lanekeep";

#ifdef __aarch64__
constexpr std::string_view kLentLoader = "/usr/lib/aarch64-linux-gnu/ld-linux-aarch64.so.1";
#else
constexpr std::string_view kLentLoader = "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2";
#endif

}  // namespace

bool is_called_as_git(const char* argv0) { return argv0 != nullptr && name_of(argv0).starts_with("git"); }

Result<> become_lent_git(const Strings& argv) {
  const auto loader = concat(kLent, kLentLoader);
  Strings words{loader,
                "--inhibit-cache",
                "--library-path",
                parent_of(loader),
                "--argv0",
                argv[0],
                concat(kLent, "/usr/lib/git-core/", name_of(argv[0]))};
  words.insert(words.end(), argv.begin() + 1, argv.end());
  auto environment = current_environment();
  // Git's helpers must come through here too.
  environment.emplace("GIT_EXEC_PATH", concat(kLent, "/git-core"));
  environment.emplace("GIT_TEMPLATE_DIR", concat(kLent, "/usr/share/git-core/templates"));
  // Debian's git would look for `pager` and `editor`, which only Debian has.
  environment.emplace("PAGER", find_program("less", variable("PATH")) ? "less" : "cat");
  environment.emplace("EDITOR", "vi");
  const auto assignments = to_assignments(environment);
  ::execve(loader.c_str(), to_pointers(words).data(), to_pointers(assignments).data());
  return fail_errno("cannot run ", loader);
}

}  // namespace lanekeep::guest
