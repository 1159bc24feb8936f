// Finds the installations that PATH leads to, and shows their programs and libraries but not their keys.
#pragma once

#include "common/sys/environment.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

struct Surroundings {
  const Environment& environment;
  Strings homes;  // The user's real homes; the first is HOME. May be empty.
  std::string worktree;
  std::string program;  // The command's first word, as an absolute path if it has a slash.
};

struct Toolchains {
  Environment variables;  // What tells a version manager where it is, now that HOME has moved.
  Strings home_files;     // Files of the real home that a manager looks for in HOME; each is shown.
};

// The view must already hold the system and all that is writable.
Toolchains show_toolchains(View& view, const Surroundings& surroundings);

}  // namespace lanekeep::guard
