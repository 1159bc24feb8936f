// Git for a lane whose OCI image has none. Debian's is there, below another root, but the image may have no
// glibc or the wrong one. So this program, when it is called by one of git's names, starts that git through
// Debian's own loader. See image/lane-mount-image.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::guest {

bool is_called_as_git(const char* argv0);

// Returns only if git could not be started.
Result<> become_lent_git(const Strings& argv);

}  // namespace lanekeep::guest
