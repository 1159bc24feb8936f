// Agents' settings files as JSON. A file's name says which format it has.
#pragma once

#include "common/wire/json.hpp"

namespace lanekeep::agents {

Result<Json> parse_settings(std::string_view text, const std::string& name);
std::string format_settings(const Json& settings, const std::string& name);

}  // namespace lanekeep::agents
