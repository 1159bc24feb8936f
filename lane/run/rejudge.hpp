// A new verdict on a lane that has ended, with no command run.
#pragma once

#include "lane/run/run.hpp"

namespace lanekeep::run {

struct Amendment {
  Strings more_owned;  // Normalised.
  bool waive_refusals = false;
};

// Judges the recorded work again under wider terms, as a scope-change approval. Refuses if the work has
// changed since, or if another lane holds one of the new paths; `conflict` then gets its name.
Result<Ended> amend(registry::Registry& registry, const registry::Lane& lane, const Amendment& amendment,
                    std::string& conflict);

// Judges the recorded work less its unowned changes, after `event` has been put on record as the reason.
Result<Ended> judge_owned_part(registry::Registry& registry, const registry::Lane& lane,
                               const nlohmann::ordered_json& event);

}  // namespace lanekeep::run
