// The kernel refuses to rename a mount point only for a process in whose own namespace it is one. Under
// compat, a process can keep the work tree open, move to a namespace without the lane's mounts, and rename
// `.git` on the host. No mount can stop that, so the guard watches for it, ends the lane, and undoes it.
#pragma once

#include <optional>

#include "common/sys/unique_fd.hpp"
#include "common/wire/outcome.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

// A protected folder or file that lies in a writable folder.
struct Anchor {
  std::string path;
  bool git = false;  // A git folder by any name, or a `.git` file.
};

// Each comes after the folders above it.
std::vector<Anchor> paths_to_anchor(const View& view);

class Anchors {
 public:
  // Holds what this process finds at each path now.
  static Result<Anchors> hold(const std::vector<Anchor>& wanted);

  [[nodiscard]] bool any_moved() const;
  // Outside the lane, once none of its processes is left. Returns the lane's outcome, if anything moved.
  [[nodiscard]] std::optional<wire::Outcome> put_back() const;

 private:
  std::vector<std::pair<Anchor, UniqueFd>> held_;
};

}  // namespace lanekeep::guard
