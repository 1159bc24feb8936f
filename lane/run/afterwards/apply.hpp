// Writing the changes in a lane's copy to the operator's work tree.
#pragma once

#include "lane/registry/registry.hpp"
#include "lane/run/events.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {

struct Applied : workspace::Landed {
  bool settled_earlier = false;  // A change that had been cut short was settled first.
  std::string unrecorded;        // Why the registry does not know, if it does not. Applying again mends that.
};

// All or nothing. `applied` is filled in as far as things got, after a failure too. It has no changes for
// a lane that had landed before.
Result<> apply(registry::Registry& registry, registry::Lane& lane, const transfer::MergeTerms& terms,
               const Listener& listener, Applied& applied);

}  // namespace lanekeep::run
