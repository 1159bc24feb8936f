// Builds a view out of mounts, and makes it this process's root.
#pragma once

#include "guard/view/git_copy.hpp"
#include "guard/view/layout.hpp"

namespace lanekeep::guard {

// Mounts that the caller made, by the path of the entry whose source each stands for.
using ReadyTrees = std::map<std::string, int>;

struct MountOptions {
  std::uint64_t scratch_size = 0;  // Bytes; 0 is the kernel's default.
  bool own_processes = true;       // Whether there is a PID namespace.
  bool nesting = false;            // Whether the lane may make mount namespaces of its own.
  // Docker's read-only binds fail on a mount whose nosuid or nodev is locked, so writable ones get neither.
  // No id of the lane's can make a device, or a setuid file of the machine's root.
  bool engine = false;
  bool cover_proc = false;  // Whether the lane has the uid that owns /proc.
  ReadyTrees ready;
};

// For a process with new user and mount namespaces.
Result<std::vector<GitCopy>> enter_view(const Layout& layout, const MountOptions& options);

}  // namespace lanekeep::guard
