// How a lane learns of the broker: ports, variables and placeholders.
#pragma once

#include <cstdint>

#include "broker/destination.hpp"
#include "broker/rules.hpp"
#include "common/sys/environment.hpp"

namespace lanekeep::broker {

// On the lane's own loopback. It lies above Linux's ephemeral ports, and far from what developers choose.
inline constexpr std::uint16_t kProxyPort = 61780;

// The port of the secret at `index` in the rules, if that secret is brokered.
constexpr std::uint16_t port_of_secret(std::size_t index) {
  return static_cast<std::uint16_t>(kProxyPort + 1 + index);
}

// The same in every run, since agents remember the key that they were first given.
std::string placeholder_of(const Secret& secret);

// Whether a lane would look for `to` on its own loopback. The broker then listens there, on the same port.
bool is_on_lane_loopback(const Destination& to);

// The hosts that the broker answers for in TLS, and so needs a certificate for.
Strings certified_hosts(const Rules& rules);

enum class Ways { kNone, kSome };  // Whether the proxy will allow anything.
Environment proxy_variables(Ways ways);
Environment lane_variables(const Rules& rules);
std::vector<std::uint16_t> lane_ports(const Rules& rules);

}  // namespace lanekeep::broker
