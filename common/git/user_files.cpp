#include "common/git/user_files.hpp"

#include <unistd.h>

#include "common/git/config.hpp"

namespace lanekeep::git {

std::string user_file(const Environment& environment, std::string_view name) {
  const auto folder = variable(environment, "XDG_CONFIG_HOME");
  return concat(folder.empty() ? variable(environment, "HOME") + "/.config" : folder, "/git/", name);
}

Strings config_files_outside(const Environment& environment, const std::string& system_config) {
  Strings files;
  const auto add = [&](const char* moved_by, const Strings& usual) {
    for (const auto& file :
         environment.contains(moved_by) ? Strings{variable(environment, moved_by)} : usual) {
      if (::access(file.c_str(), R_OK) == 0) files.push_back(file);  // Git passes over what it may not read.
    }
  };
  if (!is_true(variable(environment, "GIT_CONFIG_NOSYSTEM"))) add("GIT_CONFIG_SYSTEM", {system_config});
  add("GIT_CONFIG_GLOBAL", {user_file(environment, "config"), variable(environment, "HOME") + "/.gitconfig"});
  return files;
}

}  // namespace lanekeep::git
