// The files that the front door hides unless it is told to show them.
#pragma once

#include "common/wire/boundary.hpp"
#include "evidence/baseline.hpp"

namespace lanekeep::cli {

struct UsualSecrets {
  Strings names;    // From the work tree's root.
  Strings to_hide;  // The absolute paths that the boundary does not hide yet.
};

// Without those that the boundary shows. What lies in a wholly ignored folder is not looked at.
Result<UsualSecrets> find_usual_secrets(const evidence::Baseline& baseline, const wire::Boundary& boundary);

}  // namespace lanekeep::cli
