// The real git, for what libgit2 cannot read, kept from running anything that the repository names.
#pragma once

#include "common/sys/spawn.hpp"
#include "evidence/git/checkout.hpp"

namespace lanekeep::evidence {

Result<Program> plumbing_program(const Checkout& checkout, const Strings& arguments);

// With kOptional, status 1 is an answer too.
enum class Match { kRequired, kOptional };
Result<std::string> plumbing(const Checkout& checkout, const Strings& arguments,
                             Match match = Match::kRequired, std::string_view input = {});

}  // namespace lanekeep::evidence
