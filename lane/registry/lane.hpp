// What the registry knows of one lane.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/sys/text.hpp"
#include "lane/registry/lane_folder.hpp"

namespace lanekeep::registry {

enum class State { kRunning, kReady, kCompleted, kFailed };

// Which workspace and which machine a lane has. Only lane/workspace/ and lane/machine/ tell these apart.
enum class Place { kInPlace, kWorktree, kVm, kCopy, kContainer };

// What has become of the lane since it last ran.
enum class Fate { kAsJudged, kDied, kSuperseded, kApplied, kCommitted, kUndone };

std::string_view to_text(State state);
std::string_view to_text(Place place);

struct Lane {
  std::string name;
  std::string repository;  // Its common git folder.
  std::string worktree;    // The work tree that the baseline was taken of.
  Place place = Place::kInPlace;
  State state = State::kRunning;
  Strings owned;           // Empty for a read-only lane.
  std::string run_folder;  // Holds the run's record. By default, the lane's own folder.
  std::string started;
  std::string ended;
  std::optional<int> verdict;  // An evidence::VerdictCode; empty if none was reached.
  std::string note;            // For people: the verdict's summary, or the fate in words.
  std::string audit_head;
  std::uint64_t audit_length = 0;
  std::optional<std::uint64_t> disk;  // Bytes in its folder; empty until measured.
  Fate fate = Fate::kAsJudged;
  bool reserves = true;  // While it is running or ready, no other such lane may own the same paths.
  std::string folder;    // Its own, in lanekeep's state. It follows from the name, and is not stored.

  [[nodiscard]] LaneFolder files() const { return {folder, run_folder}; }
};

}  // namespace lanekeep::registry
