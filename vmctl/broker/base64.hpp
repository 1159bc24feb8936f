#pragma once

#include <string>
#include <string_view>

namespace lanekeep::broker {

std::string to_base64(std::string_view bytes);
// Empty when `text` is not base64.
std::string from_base64(std::string_view text);

}  // namespace lanekeep::broker
