#include "common/git/real_git.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::git {
namespace {

enum class Found { kNothing, kShim, kScript, kProgram };

Found identify(const std::string& path) {
  if (::access(path.c_str(), X_OK) != 0) return Found::kNothing;
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 2048> buffer;
  const auto count = fd ? ::read(fd.get(), buffer.data(), buffer.size()) : -1;
  if (count <= 0) return Found::kNothing;
  const std::string_view start(buffer.data(), count);
  if (start.starts_with("#!")) return Found::kScript;
  return contains(start, LANEKEEP_SHIM_NOTE) ? Found::kShim : Found::kProgram;
}

}  // namespace

Result<RealGit> find_real_git(const Environment& environment, std::string_view built_in) {
  const auto wrappers = split(variable(environment, kWrappersVariable), ':');
  const auto usable = [&](const std::string& path, Found found) {
    return found == Found::kProgram || (found == Found::kScript && std::ranges::count(wrappers, path) == 0);
  };
  for (const auto* name : {"LANEKEEP_REAL_GIT", "LANEWARD_REAL_GIT"}) {
    const auto path = variable(environment, name);
    if (path.empty() || path == "git") continue;
    const auto found = identify(path);
    if (found == Found::kNothing) {
      return fail(name, " is ", printable(path), ", which is not a program; set it to the real git's path");
    }
    if (usable(path, found)) return RealGit{path, found == Found::kScript};
  }
  if (const std::string path(built_in); !path.empty()) {
    if (const auto found = identify(path); usable(path, found)) return RealGit{path, found == Found::kScript};
  }
  for (const auto& folder : split(variable(environment, "PATH"), ':')) {
    // A relative folder would let a repository supply its own git.
    if (!folder.starts_with('/')) continue;
    const auto path = path_join(folder, "git");
    if (const auto found = identify(path); usable(path, found)) return RealGit{path, found == Found::kScript};
  }
  return fail("there is no real git on PATH; install git, or set LANEKEEP_REAL_GIT to its path");
}

}  // namespace lanekeep::git
