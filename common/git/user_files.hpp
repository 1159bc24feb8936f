// Where git looks for settings outside a repository.
#pragma once

#include "common/sys/environment.hpp"

namespace lanekeep::git {

inline constexpr const char* kUsualSystemConfig = "/etc/gitconfig";

// "config", "ignore" or "attributes", under XDG_CONFIG_HOME.
std::string user_file(const Environment& environment, std::string_view name);

// The system's and the user's config files, in git's order. `system_config` counts unless a variable moves
// it.
Strings config_files_outside(const Environment& environment,
                             const std::string& system_config = kUsualSystemConfig);

}  // namespace lanekeep::git
