// What this machine's kernel lets this process use, found by trying, and how to get what it does not.
//
// guard/kernel/ applies a blueprint with the kernel's mechanisms: namespaces, mounts, Landlock and seccomp.
// It trusts the blueprint, and no feature that it has not tried.
#pragma once

#include <sys/types.h>

#include <functional>

#include "common/sys/result.hpp"

namespace lanekeep::guard {

// What each Landlock ABI adds. With ABI 1 no file can be moved between folders, which breaks builds.
inline constexpr int kLandlockRenames = 2;
inline constexpr int kLandlockTruncate = 3;
inline constexpr int kLandlockTcp = 4;
inline constexpr int kLandlockScopes = 6;
inline constexpr int kLandlockSockets = 9;

struct Features {
  bool mounts = false;  // A user namespace, and a mount namespace in it. The next three need them.
  bool processes = false;
  bool network = false;
  bool ipc = false;
  bool seccomp = false;
  int landlock = 0;            // The ABI; 0 is none.
  bool host_loopback = false;  // See HostLoopback. Tried only for a lane that needs it.
  bool trace = false;          // Likewise. It takes the same one filter, so a lane cannot have both.
  bool in_container = false;   // So even without `network`, the loopback is the lane's own.
  bool only_loopback = false;  // That container has no other interface.

  [[nodiscard]] bool has_closed_network() const { return network || only_loopback; }
  [[nodiscard]] unsigned clone_flags() const;
  [[nodiscard]] bool has_all_namespaces() const { return mounts && processes && network && ipc; }
};

// Cheap: asks about Landlock and seccomp, and takes every namespace for granted.
Features assumed_features();
// Makes each namespace once.
Features probed_features();

struct Shortfall {
  std::string what;  // "user namespaces are forbidden: ..."
  std::string fix;
};
Shortfall namespace_shortfall(const Features& features);
Shortfall landlock_shortfall(int abi, int needed);
Shortfall seccomp_shortfall();

// As fork, into new namespaces.
pid_t fork_into(unsigned clone_flags);
bool works_in_a_child(unsigned clone_flags, const std::function<bool()>& attempt);

// In one write, as the files in /proc ask.
Result<> write_kernel_file(const std::string& path, std::string_view text);

// Makes the user that this process was outside, `outer`, appear as `inner` in its new user namespace.
struct Ids {
  uid_t uid = 0;
  gid_t gid = 0;
};
Result<> map_user(Ids outer, Ids inner);

}  // namespace lanekeep::guard
