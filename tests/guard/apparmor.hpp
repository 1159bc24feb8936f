// Debian 13's AppArmor, whose parser is the first to know the `userns` rule.
#pragma once

#include "common/sys/path.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// Its files and its C library, unpacked beside the build.
inline std::string apparmor_folder() {
  auto folder = path_join(Workspace().install().root, "tests/guard/apparmor");
  must(output_of(
      {.argv = {source_path("tests/guard/unpack_debian.sh"), "trixie", folder, "apparmor", "libc6"}}));
  return folder;
}

}  // namespace lanekeep::test
