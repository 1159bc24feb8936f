// Git's config files, read without running git.
#pragma once

#include <string>
#include <string_view>

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::git {

// A repository's config file as a lane may see it: its includes written out in place, and no credential
// left in a value, a subsection's name or a comment. A missing file gives empty text.
// `git_folder` decides conditional includes.
Result<std::string> config_without_credentials(const std::string& file, const std::string& git_folder);

}  // namespace lanekeep::git
