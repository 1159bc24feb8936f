// A work tree can hold more than its project: settings that the host obeys right now, through a link from the
// operator's home, and other work trees with work of their own. This finds them.
#pragma once

#include "common/sys/environment.hpp"
#include "evidence/baseline.hpp"

namespace lanekeep::workspace {

inline constexpr std::size_t kMostFoldersSearched = 1000;

struct HostPath {
  std::string path;  // Relative to the work tree, whose root is "". It need not exist.
  std::string user;  // What uses it, as in "~/.gitconfig, which leads there".
  // What a lane in place must not write: `path` or, where no mount can hold that, its folder. Empty where
  // that would be the whole work tree, and for a program, which a build may well be meant to replace.
  std::string read_only;
};

// Where the operator's git settings, and the links among their dot files and programs, lead into `worktree`.
std::vector<HostPath> live_settings_in(const std::string& worktree, const Environment& environment);

// The repository's other work trees, wherever they lie in this one; and near the top of each ignored folder,
// those of other repositories. Relative to the work tree.
Strings other_work_trees_in(const evidence::Baseline& baseline);

}  // namespace lanekeep::workspace
