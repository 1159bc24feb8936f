// The kernel lets root's uid write /proc/sys without any capability, so a lane that may mount a new /proc
// cannot have that uid. Under compat, root's lane therefore runs as a user who owns nothing on the machine,
// and its mounts show root's files as that user's.
#pragma once

#include "guard/kernel/features.hpp"
#include "guard/kernel/mounts.hpp"

namespace lanekeep::guard {

class StandIn {
 public:
  // Nothing where the kernel cannot map the owners of a folder that the lane needs, as on an overlay.
  static std::optional<StandIn> make(const Layout& layout);

  [[nodiscard]] ReadyTrees trees() const;

  // For the caller, once the lane's first process is in its user namespace.
  [[nodiscard]] Result<> map_users_of(pid_t init) const;
  // For that process, afterwards. It keeps its capabilities.
  [[nodiscard]] Result<> become() const;

 private:
  Ids ids_;
  std::map<std::string, UniqueFd> trees_;
};

}  // namespace lanekeep::guard
