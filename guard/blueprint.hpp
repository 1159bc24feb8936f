// Everything that is decided about a lane before any of it is built.
#pragma once

#include "guard/anchors.hpp"
#include "guard/guard.hpp"
#include "guard/kernel/features.hpp"
#include "guard/kernel/landlock.hpp"
#include "guard/kernel/stand_in.hpp"
#include "guard/limits/limits.hpp"
#include "guard/outer_lane.hpp"
#include "guard/seccomp/policy.hpp"
#include "guard/view/layout.hpp"
#include "guard/view/variables.hpp"

namespace lanekeep::guard {

struct Blueprint {
  Features features;
  wire::Profile profile = wire::Profile::kStandard;
  std::optional<OuterLane> outer;  // Set inside a lane, where the layout has only its work tree.
  Layout layout;
  std::optional<StandIn> stand_in;
  bool owns_proc = false;  // The lane has the uid of the machine's root, so most of /proc is covered.
  std::string folder;
  PrivateFolders private_folders;
  Environment environment;
  Ruleset ruleset;
  std::vector<Filter> filters;
  LimitSetup limits;
  std::vector<Anchor> anchored;
  Strings must_write;  // The command's process tries these before it reports that the boundary stands.
  Strings must_not_write;

  // Whether a process can make a mount namespace of its own.
  [[nodiscard]] bool can_shed_mounts() const {
    return features.mounts && (profile == wire::Profile::kCompat || !features.seccomp);
  }
};

// `folders` are the host's, and are used only where `features` has no mounts.
Result<Blueprint> make_blueprint(const Request& request, const Features& features,
                                 const PrivateFolders& folders, const Controllers& by_cgroup);

// Narrows the lane that this process is in. `temp` is a new folder in that lane's TMPDIR.
Result<Blueprint> make_narrowing_blueprint(const Request& request, const Features& features, OuterLane outer,
                                           const std::string& temp);

// What holds once every step of the blueprint has been applied and probed. If one fails, no lane starts.
wire::Contract contract_of(const Blueprint& blueprint);

}  // namespace lanekeep::guard
