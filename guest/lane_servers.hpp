// The servers that run in a lane, as the operator reaches them from outside.
#pragma once

#include <set>

#include "guard/entrance.hpp"

namespace lanekeep::guest {

// Connects to `port` on the lane's loopback, by IPv4 or else by IPv6. Empty if nothing listens there.
UniqueFd connect_in_lane(const guard::Entrance& entrance, std::uint16_t port);

// Carries bytes between the two, in threads, until both ways have ended. If either is empty, the other
// closes.
void join_connections(UniqueFd one, UniqueFd other);

// The ports that are listened on, by the text of /proc/net/tcp and tcp6. Those of synthetic addresses are
// left out.
std::set<std::uint16_t> listening_ports(std::string_view tables);

}  // namespace lanekeep::guest
