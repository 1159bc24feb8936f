// IP addresses, and which of them lie inside the operator's own networks.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lanekeep::broker {

// IPv4 is held as IPv6 maps it (::ffff:a.b.c.d), so that one address has one value.
struct Address {
  std::array<std::uint8_t, 16> bytes{};

  // Dotted decimal, or IPv6 without brackets.
  static std::optional<Address> parse(const std::string& text);
  static Address from_v4(const void* four_bytes);

  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] std::string text() const;
  bool operator==(const Address&) const = default;
};

enum class Scope { kPublic, kLoopback, kPrivate, kLinkLocal, kReserved };

Scope scope_of(const Address& address);
std::string_view to_text(Scope scope);

// Whether `address` lies in `range`, such as "10.0.0.0/8". A malformed range holds nothing.
bool in_range(const Address& address, std::string_view range);

}  // namespace lanekeep::broker
