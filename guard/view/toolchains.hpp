// Finds the installations that PATH leads to, and shows their programs and libraries but not their keys.
#pragma once

#include "common/sys/environment.hpp"
#include "guard/view/home_files.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

struct Surroundings {
  const Environment& environment;
  Strings homes;  // The user's real homes; the first is HOME. May be empty.
  std::string worktree;
  std::string folder;   // Where the command starts.
  std::string program;  // The command's first word, as an absolute path if it has a slash.
};

struct Toolchains {
  Environment variables;  // What tells a version manager where it is, now that HOME has moved.
  HomeFiles home_files;   // What a manager looks for in HOME.
};

// The view must already hold the system and all that is writable.
Toolchains show_toolchains(View& view, const Surroundings& surroundings);

// Shows the filters and diff drivers that git's settings name. The view must hold the git folders by now.
void show_git_programs(View& view, const Surroundings& surroundings, const Strings& repository_configs,
                       Toolchains& toolchains);

}  // namespace lanekeep::guard
