// Reads a key from env:, file: or op://, on the host.
#pragma once

#include <optional>

#include "broker/setting.hpp"

namespace lanekeep::broker {

// An error names the source, and never holds any of the key.
Result<std::string> resolve_key(const Secret& secret, const Setting& setting);

// The absolute path of a file: source.
std::optional<std::string> key_file_of(const Secret& secret, const Environment& environment);

}  // namespace lanekeep::broker
