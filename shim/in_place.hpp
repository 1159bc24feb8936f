// Set-up calls whose result is already there, such as the `git config` that husky makes on each install.
// The shim answers these itself, so a wrong answer changes nothing.
#pragma once

#include "shim/judge.hpp"

namespace lanekeep::shim {

// Each gives the status that git would exit with, or nothing if the call has something to do.

// `config` that sets or unsets a value in the repository's own file, and `remote set-url`.
std::optional<int> setting_in_place(const Invocation& call, Lookups& lookups);

// `init`, `lfs install`, and `submodule init`, `sync` or `update`. Git would also renew hooks and templates,
// which a lane neither sees nor needs.
std::optional<int> set_up_in_place(const Invocation& call, Lookups& lookups);

}  // namespace lanekeep::shim
