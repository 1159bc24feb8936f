// A new verdict on a lane that has ended, with no command run.
#pragma once

#include "lane/run/lane_run.hpp"

namespace lanekeep::run {

struct Amendment {
  Strings more_owned;  // Normalised.
  bool waive_refusals = false;
};

// Judges the recorded work again under wider terms, as a scope-change approval. Refuses if the work has
// changed since, or if another lane holds one of the new paths; `conflict` then gets its name.
Result<Ended> amend(registry::Registry& registry, const registry::Lane& lane, const Amendment& amendment,
                    const Listener& listener, std::string& conflict);

// A copy of the lane's record as it once was.
struct EarlierRecord {
  registry::LaneFolder folder;           // Holds its manifest and its patch.
  std::optional<Strings> only_owned_by;  // If set, the changes that these globs do not own are left out.
};

// Makes that the lane's work, and judges it under the lane's present terms, with `event` on record as the
// reason. The registry and the audit log change together or not at all, so a failed call can be repeated.
Result<registry::Lane> judge_again(registry::Registry& registry, const std::string& name,
                                   const EarlierRecord& earlier, const record::Event& event,
                                   const Listener& listener);

// Within a transaction: fails if another lane holds paths that `lane` owns.
Result<> check_paths_are_free(registry::Registry& registry, const registry::Lane& lane);

}  // namespace lanekeep::run
