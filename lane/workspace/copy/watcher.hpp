// Work on another machine goes when that does. This process stays beside the one that runs the lane, to fetch
// the work now and then, and once more if that one is killed.
#pragma once

#include <csignal>
#include <functional>

#include "common/sys/spawn.hpp"
#include "lane/registry/lane_folder.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::workspace {

// A fork of this process, so the caller must have no other thread. It ends with this object.
class Watcher {
 public:
  struct Duties {
    std::function<Result<>()> look;  // Every $LANEKEEP_CHECKPOINT_EVERY.
    std::function<void()> rescue;    // The lane counts as running until this returns.
    Warn warn;                       // When looks keep failing.
  };
  static Result<Watcher> start(const registry::LaneFolder& folder, const Duties& duties);

  // Makes a look that is under way fail as interrupted.
  void cut_look_short() const { process_.signal(SIGINT); }
  // The rescue takes place when this object goes.
  void hand_over() { process_.release(); }

  [[nodiscard]] pid_t pid() const { return process_.pid(); }

 private:
  Watcher(UniqueFd lifeline, Child process) : lifeline_(std::move(lifeline)), process_(std::move(process)) {}

  UniqueFd lifeline_;
  Child process_;  // After the lifeline, so that it is killed before that closes.
};

}  // namespace lanekeep::workspace
