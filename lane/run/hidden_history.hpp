// Hiding a file does not take it out of git. This says where that leaves it readable.
#pragma once

#include "common/wire/boundary.hpp"
#include "evidence/baseline.hpp"

namespace lanekeep::run {

// "WARNING: ..." lines on the hidden paths that git has some version of.
Strings warnings_on_history(const evidence::Baseline& baseline, const wire::Boundary& boundary);

}  // namespace lanekeep::run
