// What a policy allows and demands, as lines that can be compared.
#pragma once

#include "lane/policy/policy.hpp"

namespace lanekeep::policy {

// Lines that start with "may " or "must ". `granted` is from `grants`.
Strings scope_of(const Policy& policy, const Strings& granted);

// "+ may ..." for what only `now` allows, and "- must ..." for what only `before` demands.
Strings widenings(const Strings& before, const Strings& now);

}  // namespace lanekeep::policy
