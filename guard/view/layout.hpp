// From a request to the view that a lane gets. It reads the host's folders and changes nothing.
#pragma once

#include "guard/guard.hpp"
#include "guard/view/git_view.hpp"
#include "guard/view/identity.hpp"
#include "guard/view/system.hpp"
#include "guard/view/toolchains.hpp"

namespace lanekeep::guard {

struct Layout {
  View view;
  Identity identity;
  Strings homes;  // The user's real ones.
  std::string worktree;
  std::optional<git::Repository> repository;
  GitFiles git_files;
  bool owners_look_changed = false;  // The work tree's user or group has another number in the lane.
  Toolchains toolchains;
  HomeFiles home_files;
  Strings hidden;  // What the request hides and the lane would otherwise see.
};

Result<Layout> make_layout(const Request& request);

// `folder` as the caller's shell spells it, through symlinks, if that spelling works in the lane too.
std::string as_spelled(const View& view, const Environment& environment, const std::string& folder);

// A path in the work tree that is named as writable and is not there yet becomes a folder: this one.
std::optional<std::string> folder_to_make(const Request& request, const std::string& named);

// Whether `path` is, or lies in, a git folder or a `.git` file.
bool is_git_path(const View& view, const std::string& path);

// The folders that a lane could rename to carry a protected path away from its name.
Strings folders_to_pin(const View& view);

}  // namespace lanekeep::guard
