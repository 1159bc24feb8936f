// The one place where the broker connects to anything, and so the one that enforces and records it.
#pragma once

#include "broker/operator_network.hpp"
#include "broker/server/context.hpp"
#include "broker/server/head.hpp"

namespace lanekeep::broker {

struct Link {
  Stream stream;
  std::string unread;        // What the destination has already said.
  std::optional<Url> proxy;  // Set when plain requests go to the operator's proxy, in place of the server.
  std::shared_ptr<void> tracked;  // After the stream, so that it ends first.
};

tl::expected<Link, Refusal> dial(Context& context, const Party& party, const Destination& to,
                                 Traffic traffic);

// Records that `party` was kept from `to`, and returns the 403.
Refusal deny(Context& context, const Party& party, std::string_view to, const Ruling& ruling);

// Adds the password in the proxy's URL, if it has one.
void authorise_at_proxy(Head& request, const Url& proxy);

}  // namespace lanekeep::broker
