// Hosts, ports and URLs, each brought to one spelling before any rule sees it.
#pragma once

#include <cstdint>

#include "common/sys/result.hpp"

namespace lanekeep::broker {

inline constexpr std::uint16_t kHttpPort = 80;
inline constexpr std::uint16_t kHttpsPort = 443;
// In a lane, this names the host's loopback.
inline constexpr std::string_view kHostLoopback = "host.lane.internal";

struct Destination {
  std::string host;  // A lower-case ASCII name with no final dot, or an address with no brackets.
  std::uint16_t port = kHttpsPort;

  [[nodiscard]] std::string bracketed_host() const;
  [[nodiscard]] std::string text() const { return concat(bracketed_host(), ':', port); }
  bool operator==(const Destination&) const = default;
};

// Folds case, a final dot, international names, and every numeric form of an address (0x7f.1, 2130706433).
Result<std::string> normalise_host(std::string_view host);

// HOST[:PORT].
Result<Destination> parse_destination(std::string_view text, std::uint16_t default_port = kHttpsPort);

struct Url {
  bool tls = false;
  std::string user;  // What stood before "@", still percent-encoded.
  Destination to;
  std::string target;  // The path and query; it may be empty.

  // As in a Host field, where the scheme's own port is left out.
  [[nodiscard]] std::string authority() const;
};

// An http or https URL. An error never repeats the user's part, which may hold a password.
Result<Url> parse_url(std::string_view text);

std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

}  // namespace lanekeep::broker
