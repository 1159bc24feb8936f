// Files whose name alone says that they hold secrets.
#pragma once

#include <optional>
#include <string_view>

namespace lanekeep::secrets {

// What a file at this path is, such as "an environment file"; nothing if its name gives no cause for concern.
std::optional<std::string_view> kind_of_secret_file(std::string_view path);

}  // namespace lanekeep::secrets
