// One connection from a lane, from its first byte to its last. Each has a thread, so the code that decides
// reads from top to bottom, and a slow name or key holds up no other connection.
#pragma once

#include "broker/server/context.hpp"

namespace lanekeep::broker {

inline constexpr int kMostConnections = 2048;

// Where a client connected, in its own network.
struct Arrival {
  std::uint16_t port = 0;
  std::optional<Destination> direct;  // It takes the broker for this server, and so asks for nothing.
};

// Returns at once.
void start_session(Context& context, const Party& party, UniqueFd connection, const Arrival& arrival);

// Starts a session for each connection that is waiting. False if the listener is of no more use.
bool accept_sessions(Context& context, const Party& party, int listener, const Arrival& arrival);

}  // namespace lanekeep::broker
