#include "lane/policy/combined.hpp"

#include <algorithm>

#include "common/wire/json.hpp"

namespace lanekeep::policy {

void lay_on(Json& bottom, const Json& top) {
  if (bottom.is_object() && top.is_object()) {
    for (const auto& [key, value] : top.get_ref<const Json::object_t&>()) lay_on(bottom[key], value);
  } else if (bottom.is_array() && top.is_array()) {
    for (const auto& item : top) {
      if (std::find(bottom.begin(), bottom.end(), item) == bottom.end()) bottom.push_back(item);
    }
  } else {
    bottom = top;
  }
}

// By way of the file format, which leaves out what is not set, and so knows every key.
Result<Policy> combined(const Policy& bottom, const Policy& top) {
  auto json = TRY(parse_json(to_text(bottom)));
  auto upper = TRY(parse_json(to_text(top)));
  if (!top.own.empty()) json.erase("own");
  if (top.boundary.profile == wire::Profile::kStandard) upper.erase("profile");
  lay_on(json, upper);
  return parse_policy(to_json_text(json, 2), "your defaults with the policy on top");
}

}  // namespace lanekeep::policy
