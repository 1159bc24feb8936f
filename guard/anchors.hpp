// The kernel refuses to rename a mount point only for a process in whose own namespace it is one. Under
// compat, a process can keep the work tree open, move to a namespace without the lane's mounts, and rename
// `.git` on the host. No mount can stop that, so the guard watches for it, ends the lane, and undoes it.
#pragma once

#include <optional>

#include "common/sys/unique_fd.hpp"
#include "common/wire/outcome.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

// The protected folders and files that lie in a writable folder, each after the folders above it.
Strings paths_to_anchor(const View& view);

class Anchors {
 public:
  // Holds what this process finds at each path now.
  static Result<Anchors> hold(const Strings& paths);

  [[nodiscard]] bool any_moved() const;
  // Outside the lane, once none of its processes is left. Returns the lane's outcome, if anything moved.
  [[nodiscard]] std::optional<wire::Outcome> put_back() const;

 private:
  std::vector<std::pair<std::string, UniqueFd>> held_;
};

}  // namespace lanekeep::guard
