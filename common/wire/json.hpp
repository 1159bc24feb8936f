// JSON at the edges. Include this from .cpp files only: it is slow to compile.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>

#include "common/sys/result.hpp"

namespace lanekeep {

using Json = nlohmann::ordered_json;

// Deeper nesting is refused, since copying and printing a value recurse.
inline constexpr int kDeepestJson = 64;

Result<Json> parse_json(std::string_view text);
// For use within `decoding`.
Json from_msgpack(std::string_view bytes);

// Invalid UTF-8 becomes U+FFFD. With no indent the text is one line, without its newline.
std::string to_json_text(const Json& json, int indent = -1);

// Runs `decode`, and turns a missing or mistyped field into an error.
template <typename Decode>
auto decoding(std::string_view what, const Decode& decode) -> Result<decltype(decode())> {
  try {
    return decode();
  } catch (const std::exception& error) {
    return fail("malformed ", what, ": ", error.what());
  }
}

// The enumerator whose position in `names` holds `name`. For use within `decoding`.
template <typename Enum>
Enum enum_from(std::span<const std::string_view> names, const Json& name) {
  const auto found = std::find(names.begin(), names.end(), name.get_ref<const std::string&>());
  if (found == names.end()) throw std::invalid_argument("unknown value " + to_json_text(name));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace lanekeep
