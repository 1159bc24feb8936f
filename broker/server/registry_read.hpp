// Which requests get a package registry's token. It may well be able to publish, and a lane must not.
#pragma once

#include "broker/server/context.hpp"
#include "broker/server/head.hpp"

namespace lanekeep::broker {

// The first registry with a token that `request`, sent to `server` with no body, only reads; else null.
const ServedRegistry* registry_read_by(const Head& request, const Url& server,
                                       const std::vector<ServedRegistry>& registries);

}  // namespace lanekeep::broker
