// The names of the profiles, as people type them.
#pragma once

#include "common/sys/result.hpp"
#include "common/wire/boundary.hpp"

namespace lanekeep::guard {

inline Strings profile_names() { return {"locked", "standard", "compat"}; }

inline Result<wire::Profile> parse_profile(std::string_view text) {
  const auto name = to_lower(trim(text));
  if (name == "locked") return wire::Profile::kLocked;
  if (name == "standard") return wire::Profile::kStandard;
  if (name == "compat") return wire::Profile::kCompat;
  return fail("there is no profile called '", text, "'; choose locked, standard or compat");
}

}  // namespace lanekeep::guard
