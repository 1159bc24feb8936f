// The commits that a lane makes in a git folder of its own.
//
// That folder is the lane's, settings and hooks and all, so the host never runs git in it. What must be done
// there is done by a command in the lane, and the commits come back as a pack, of which nothing is believed.
#pragma once

#include "lane/run/run.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {

// What is kept of them, in the lane's folder.
struct PrivateCommits {
  std::string base;  // The operator's commit on which the lane's git started. Empty if there was none.
  std::string tip;   // Its HEAD, as it says. Empty if that has no commit.
  bool came_back = false;
  Strings aside;  // Its branches, and its stash, that end in a commit of its own which the tip does not have.

  static Result<PrivateCommits> load(const registry::LaneFolder& lane);
  static std::string pack_in(const registry::LaneFolder& lane) { return lane.commits() + "/pack"; }
};

// Both do nothing unless the task has private git, and what goes wrong in the lane is only a notice.
struct PrivateGit {
  // Before the command: if the baseline has moved on, puts the lane's commits on top of it.
  [[nodiscard]] Result<> catch_up() const;
  // After the command.
  [[nodiscard]] Result<> fetch_commits() const;

  const Task& task;
  Surroundings surroundings;
  registry::LaneFolder folder;
  const workspace::Workspace& workspace;
  const workspace::Session& session;
};

}  // namespace lanekeep::run
