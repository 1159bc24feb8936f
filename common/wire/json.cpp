#include "common/wire/json.hpp"

namespace lanekeep {

Result<Json> parse_json(std::string_view text) {
  return decoding("JSON", [&] {
    return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > kDeepestJson)
        throw std::length_error(concat("nested deeper than ", kDeepestJson, " levels"));
      return true;
    });
  });
}

std::string to_json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace lanekeep
