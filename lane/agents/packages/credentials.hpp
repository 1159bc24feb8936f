// The ways in which package managers write down a log-in.
#pragma once

#include "broker/rules.hpp"

namespace lanekeep::agents {

void log_in(broker::PackageRegistry& registry, std::string_view user, std::string_view password);

// The registry at `url`, with the user and password moved out of it; failing those, the host's in `netrc`.
Result<broker::PackageRegistry> registry_at(std::string_view url, std::string_view netrc = {});

// Any other registry is left a tunnel, which is faster and keeps TLS from end to end.
bool needs_the_broker(const broker::PackageRegistry& registry);

// An index's files usually lie beside it, so a token for BASE/`index`/ is for all of BASE/.
broker::PackageRegistry beside_index(broker::PackageRegistry registry, const Strings& index_names);

}  // namespace lanekeep::agents
