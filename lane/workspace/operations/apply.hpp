// Writing a VM lane's changes to the operator's work tree.
#pragma once

#include "evidence/findings.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::workspace {

struct Applied {
  bool settled_earlier = false;           // A change that had been cut short was settled first.
  std::vector<evidence::Change> changes;  // Empty for a lane that had landed before.
  Strings conflicts;
  std::string unrecorded;  // Why the registry does not know, if it does not. Applying again mends that.
};

// All or nothing. `applied` is filled in as far as things got, after a failure too.
Result<> apply(registry::Registry& registry, registry::Lane& lane, Applied& applied);

}  // namespace lanekeep::workspace
