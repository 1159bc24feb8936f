// What becomes of a call: the ruling, and in a lane, whose repository it is aimed at.
#pragma once

#include "common/wire/lane_card.hpp"
#include "shim/target.hpp"

namespace lanekeep::shim {

struct Decision {
  Ruling ruling;
  bool allowed = false;
  std::optional<int> answer;  // Allowed, but git has nothing to do: the shim exits with this status.
  bool scratch = false;       // Allowed because it touches only scratch.
  bool elsewhere = false;     // Refused in a lane, but not aimed at the lane's repository.
  std::string repository;     // For a refusal: the git folder that it was aimed at.
  Invocation call;            // If allowed, exactly what the real git is to be given.
};

// `words` come after "git". `card` is empty outside a lane.
Decision decide(Words words, Environment environment, const std::optional<wire::LaneCard>& card,
                Lookups& lookups);

}  // namespace lanekeep::shim
