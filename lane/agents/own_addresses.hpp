// Servers that lie on the operator's own network.
#pragma once

#include "broker/destination.hpp"

namespace lanekeep::agents {

// The private, reserved and loopback addresses that `to` resolves to now, each with its port. The broker
// refuses those unless they are named, and a server that the operator has configured is often on their own
// network.
Strings own_addresses_of(const broker::Destination& to);

}  // namespace lanekeep::agents
