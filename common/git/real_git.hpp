// Tells the real git from the shim, under any name and in any copy.
#pragma once

#include <string>
#include <string_view>

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"

// The owner of an ELF note that every build of the shim carries. Notes lie in a program's first page.
#define LANEKEEP_SHIM_NOTE "lanekeep-git-shim"

namespace lanekeep::git {

// The wrapper scripts that a call has been through, colon-separated. One that calls `git` again would
// otherwise come back to the shim for ever.
inline constexpr const char* kWrappersVariable = "LANEKEEP_GIT_WRAPPERS";

struct RealGit {
  std::string path;
  bool script = false;
};

// $LANEKEEP_REAL_GIT or $LANEWARD_REAL_GIT, else `built_in`, else the first git on PATH; never a shim.
Result<RealGit> find_real_git(const Environment& environment, std::string_view built_in = {});

}  // namespace lanekeep::git
