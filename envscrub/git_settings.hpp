// The user's harmless git settings, carried into a lane so that git says the same inside and out.
#pragma once

#include <map>
#include <string>

#include "common/git/repository.hpp"
#include "common/sys/environment.hpp"

namespace lanekeep::envscrub {

// Files for the lane's HOME, by relative path: `.gitconfig`, and copies of the ignore and attributes
// files that it names. Runs on the host, where `environment` is the user's own, before any scrubbing.
Result<std::map<std::string, std::string>> carried_git_settings(const Environment& environment,
                                                                const git::Repository& repository);

}  // namespace lanekeep::envscrub
