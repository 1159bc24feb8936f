// Puts a key where a request holds its placeholder.
#pragma once

#include "broker/server/head.hpp"

namespace lanekeep::broker {

// Only where the placeholder is a whole value: of a field, after a scheme such as Bearer, as Basic's user or
// password, or of a query parameter. Never in a path or a body, which an upstream may store or publish.
// Returns whether the key was put anywhere.
bool swap_placeholder(Head& request, const std::string& placeholder, const std::string& key);

// Whether `target` stays under the path `base`, however the upstream decodes it.
bool stays_under(std::string_view target, std::string_view base);

}  // namespace lanekeep::broker
