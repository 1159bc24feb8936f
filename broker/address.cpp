#include "broker/address.hpp"

#include <arpa/inet.h>

#include <cstring>

#include "common/sys/text.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kV4Offset = 12;

struct ScopedRange {
  std::string_view range;
  Scope scope;
};

// The first row that holds an address decides.
constexpr std::array kScopedRanges{
    ScopedRange{"127.0.0.0/8", Scope::kLoopback},
    ScopedRange{"0.0.0.0/8", Scope::kLoopback},  // Linux connects 0.0.0.0 to this machine.
    ScopedRange{"10.0.0.0/8", Scope::kPrivate},
    ScopedRange{"172.16.0.0/12", Scope::kPrivate},
    ScopedRange{"192.168.0.0/16", Scope::kPrivate},
    ScopedRange{"100.64.0.0/10", Scope::kPrivate},     // Carriers, mesh VPNs, one cloud's metadata.
    ScopedRange{"168.63.129.16/32", Scope::kPrivate},  // Azure's host agent.
    ScopedRange{"169.254.0.0/16", Scope::kLinkLocal},  // Most clouds' metadata.
    ScopedRange{"192.0.0.0/24", Scope::kReserved},     // Protocol assignments.
    ScopedRange{"192.0.2.0/24", Scope::kReserved},     // Documentation.
    ScopedRange{"198.51.100.0/24", Scope::kReserved},  // Documentation.
    ScopedRange{"203.0.113.0/24", Scope::kReserved},   // Documentation.
    ScopedRange{"198.18.0.0/15", Scope::kReserved},    // Benchmarking.
    ScopedRange{"224.0.0.0/3", Scope::kReserved},      // Multicast, future use and broadcast.
    ScopedRange{"0.0.0.0/0", Scope::kPublic},
    ScopedRange{"::/127", Scope::kLoopback},
    ScopedRange{"fc00::/7", Scope::kPrivate},
    ScopedRange{"fec0::/10", Scope::kPrivate},
    ScopedRange{"fe80::/10", Scope::kLinkLocal},
    ScopedRange{"2001::/23", Scope::kReserved},      // Protocol assignments, Teredo among them.
    ScopedRange{"2001:db8::/32", Scope::kReserved},  // Documentation.
    ScopedRange{"2000::/3", Scope::kPublic},
};

}  // namespace

std::optional<Address> Address::parse(const std::string& text) {
  Address address;
  if (text.find('\0') != std::string::npos) return std::nullopt;
  if (::inet_pton(AF_INET6, text.c_str(), address.bytes.data()) == 1) return address;
  if (::inet_pton(AF_INET, text.c_str(), address.bytes.data()) == 1) return from_v4(address.bytes.data());
  return std::nullopt;
}

Address Address::from_v4(const void* four_bytes) {
  Address address;
  address.bytes[kV4Offset - 2] = address.bytes[kV4Offset - 1] = 0xff;
  std::memcpy(&address.bytes[kV4Offset], four_bytes, 4);
  return address;
}

bool Address::is_v4() const { return *this == from_v4(&bytes[kV4Offset]); }

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? kV4Offset : 0], text.data(), text.size());
  return text.data();
}

bool in_range(const Address& address, std::string_view range) {
  const auto slash = range.find('/');
  if (slash == std::string_view::npos) return false;
  const auto base = Address::parse(std::string(range.substr(0, slash)));
  const auto length = parse_number(range.substr(slash + 1));
  if (!base || !length || *length > (base->is_v4() ? 32 : 128)) return false;
  const auto bits = *length + (base->is_v4() ? kV4Offset * 8 : 0);
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((address.bytes[bit / 8] ^ base->bytes[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

Scope scope_of(const Address& address) {
  // NAT64 and 6to4 lead to the IPv4 address inside them.
  if (in_range(address, "64:ff9b::/96")) return scope_of(Address::from_v4(&address.bytes[kV4Offset]));
  if (in_range(address, "2002::/16")) return scope_of(Address::from_v4(&address.bytes[2]));
  for (const auto& [range, scope] : kScopedRanges) {
    if (in_range(address, range)) return scope;
  }
  return Scope::kReserved;
}

std::string_view to_text(Scope scope) {
  constexpr std::array kNames{"public", "loopback", "private", "link-local", "reserved"};
  return kNames.at(static_cast<std::size_t>(scope));
}

}  // namespace lanekeep::broker
