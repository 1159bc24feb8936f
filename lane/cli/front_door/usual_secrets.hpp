// The files that the front door hides unless it is told to show them.
#pragma once

#include "common/git/repository.hpp"
#include "common/wire/boundary.hpp"

namespace lanekeep::cli {

// Adds them to the boundary's hidden paths. Returns those that stay hidden, from the work tree's root. What
// lies in a wholly ignored folder is not looked at.
Result<Strings> hide_usual_secrets(const git::Repository& repository, wire::Boundary& boundary);

}  // namespace lanekeep::cli
