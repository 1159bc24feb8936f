// Where lanekeep's own files are. An install is found from the running program, so it can be moved.
#pragma once

#include <string>
#include <string_view>

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"

namespace lanekeep {

std::string_view version();

struct Install {
  std::string root;

  [[nodiscard]] std::string bin(std::string_view name) const { return concat(root, "/bin/", name); }
  [[nodiscard]] std::string libexec(std::string_view name) const {
    return concat(root, "/libexec/lanekeep/", name);
  }
  [[nodiscard]] std::string share(std::string_view name) const {
    return concat(root, "/share/lanekeep/", name);
  }
};

Result<Install> this_install();

// $LANEKEEP_HOME, else $XDG_STATE_HOME/lanekeep, else ~/.local/state/lanekeep. It may not exist yet.
Result<std::string> state_folder(const Environment& environment);

// $LANEKEEP_CACHE, else $XDG_CACHE_HOME/lanekeep, else ~/.cache/lanekeep. Images are kept there.
Result<std::string> cache_folder(const Environment& environment);

}  // namespace lanekeep
