// The programs that git's config names, which git runs even to read: filters and diff drivers.
#pragma once

#include "guard/view/view.hpp"

namespace lanekeep::guard {

// The first word of each such command in the config `file` and its includes. A file that lies where the view
// lets a lane write, or is reached through such a place, is passed over.
Strings programs_in_git_config(const View& view, const std::string& file, const std::string& home);

// A config in which no filter can stop git from reading. One that needs a key from the git folder is left
// out, since no lane has that key, and any other may fail with a warning.
Result<std::string> without_fatal_filters(std::string config);

}  // namespace lanekeep::guard
