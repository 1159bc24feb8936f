// Places in a work tree whose content the host later runs without being asked to.
#pragma once

#include <string_view>

namespace lanekeep::evidence {

// What would run the file at `path`; empty for an ordinary file. `hooks_folder` is core.hooksPath where
// that lies in the work tree.
std::string_view runner_of(std::string_view path, std::string_view hooks_folder);

// The same for anything that `folder` is known to hold, or a symlink in its place to lead to.
std::string_view runner_below(std::string_view folder, std::string_view hooks_folder);

}  // namespace lanekeep::evidence
