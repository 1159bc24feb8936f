// Holds a guest's .git in place while containers run.
//
// A read-only mount keeps what is in .git, but the kernel keeps its name only from processes that have that
// mount. A container with a mount namespace of its own could move .git aside and make another, so guest root
// makes it immutable.
#pragma once

#include "vmctl/entry.hpp"

namespace lanekeep::vm {

class GitPin {
 public:
  // `worktree` is the guest's, and may have no .git. The pin lasts until this object or this process has
  // gone, and the VM's container engine too.
  static Result<GitPin> hold(const Entry& entry, const std::string& worktree);

  // Returns when git can write there again.
  Result<> release();

 private:
  GitPin(UniqueFd channel, Child ssh) : channel_(std::move(channel)), ssh_(std::move(ssh)) {}

  UniqueFd channel_;
  Child ssh_;
};

}  // namespace lanekeep::vm
