// What Docker and Podman are asked for, and what is accepted of them.
#pragma once

#include "lane/machine/container/engine.hpp"

namespace lanekeep::machine {

Strings create_arguments(const Order& order);

// Takes one element of `container inspect`. An engine's own settings can add to what was asked for.
Result<> check_created(const nlohmann::ordered_json& inspected);

}  // namespace lanekeep::machine
