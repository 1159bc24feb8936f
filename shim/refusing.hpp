// Tells the caller, the log and the lane's supervisor of a refusal.
#pragma once

#include "common/wire/refusal.hpp"
#include "shim/decision.hpp"

namespace lanekeep::shim {

inline constexpr int kRefused = 86;

// What to do instead, so that an agent does not try again.
std::string advice_for(const Decision& decision, bool in_lane);

// The words with their credentials masked.
Strings masked(Words words);

// Records it wherever it can, and says what could not be recorded.
void refuse(Words words, const Decision& decision, const std::optional<wire::LaneCard>& card);

}  // namespace lanekeep::shim
