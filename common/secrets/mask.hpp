// Credentials in one short text: a variable's value, an argument, a setting.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lanekeep::secrets {

inline constexpr std::string_view kMask = "[REDACTED]";

// What the first credential in `text` is ("a GitHub token"), if there is one.
std::optional<std::string_view> credential_in(std::string_view text);

// Whether a header, a query parameter or a setting with this name holds a credential.
bool names_credential(std::string_view name);

// `text` with kMask for each known shape, each http URL's user and password, each secret query parameter
// and each secret header's value. Stricter than a log's redaction, which must leave prose alone.
std::string mask_credentials(std::string_view text);

// The same, but a URL's user and password are left out, so that it still names its repository.
std::string without_credentials(std::string_view text);

}  // namespace lanekeep::secrets
