// One policy on top of another, as a repository's is on a person's defaults.
#pragma once

#include "common/wire/json.hpp"
#include "lane/policy/policy.hpp"

namespace lanekeep::policy {

// Objects are merged, lists add up, and any other value replaces.
void lay_on(Json& bottom, const Json& top);

// Lists add up, but for `own`, and a single value that `top` gives replaces the other's.
Result<Policy> combined(const Policy& bottom, const Policy& top);

}  // namespace lanekeep::policy
