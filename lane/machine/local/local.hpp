// Lanes in place: on this kernel, in the work tree itself. All that `lane` knows of the guard is behind this
// header, and off Linux each function says that there is none.
#pragma once

#include "common/host/diagnosis.hpp"
#include "common/sys/install.hpp"
#include "lane/machine/machine.hpp"

namespace lanekeep::machine {

bool has_guard();

Result<std::unique_ptr<Machine>> this_machine();

// Tries what such a lane needs of this machine.
std::vector<Diagnosis> check_local_lanes(const Install& install);

struct PathAccess {
  std::string asked;     // Absolute.
  std::string resolved;  // Where that leads.
  std::string_view access;
  std::string_view meaning;  // `access`, as a sentence.
  std::string rule;          // The path whose entry decides; empty if none does.
  std::string why;
};

// What a lane started in the current folder could do with `path`, which need not exist.
Result<PathAccess> explain_local_path(const wire::Boundary& boundary, const std::string& path);

}  // namespace lanekeep::machine
