// Where a call of git would make its changes, worked out from the files alone.
#pragma once

#include "shim/judge.hpp"

namespace lanekeep::shim {

struct Target {
  std::string repository;  // The git folder; empty if there is none.
  Strings paths;           // All that decides whose the call is. Absolute, and free of symlinks.
  bool pushes = false;
  bool sends = false;         // It pushes or mails to something that is not a local path.
  bool lists_remote = false;  // ls-remote of a URL, which concerns no repository here.
};

// The repository that git would find, and the paths in the environment that redirect parts of it.
Target repository_of(const Invocation& call);

// As `repository_of`, but for commands that name their own destination: init, clone, push, config --file.
Target target_of(const Invocation& call, Lookups& lookups);

}  // namespace lanekeep::shim
