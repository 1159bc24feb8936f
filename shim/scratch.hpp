// Which paths a lane may have git change: those in its private folders, and those that it made itself where
// git ignores them.
#pragma once

#include "common/wire/lane_card.hpp"
#include "shim/target.hpp"

namespace lanekeep::shim {

// Paths are absolute, and free of symlinks.
class Scratch {
 public:
  Scratch(const wire::LaneCard& card, Lookups& lookups) : card_(card), lookups_(lookups) {}

  // Whether it lies in the lane's work tree or git folders, which hold its submodules too.
  [[nodiscard]] bool belongs_to_lane(const std::string& path) const;

  // A file, or a folder if `path` ends in a slash. It need not exist yet.
  [[nodiscard]] bool holds(const std::string& path) const;
  [[nodiscard]] bool holds(const Target& target) const;

 private:
  [[nodiscard]] bool is_private(const std::string& path) const;
  [[nodiscard]] bool is_new(const std::string& path) const;
  [[nodiscard]] bool is_ignored(const std::string& path) const;

  const wire::LaneCard& card_;
  Lookups& lookups_;
};

}  // namespace lanekeep::shim
