#include "guest/dns.hpp"

#include "common/sys/text.hpp"

namespace lanekeep::guest {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kDnsHeader = 12;
constexpr std::size_t kLongestDnsLabel = 63;  // A larger number starts a pointer, which no question needs.
constexpr std::size_t kLongestDnsName = 253;
constexpr auto kAddressInInternet = "\0\1\0\1"sv;  // The type and the class.

}  // namespace

std::optional<DnsQuery> parse_dns_query(std::string_view packet) {
  if (packet.size() <= kDnsHeader || (packet[2] & 0xF8) != 0 || packet.substr(4, 2) != "\0\1"sv)
    return std::nullopt;
  DnsQuery query;
  std::size_t at = kDnsHeader;
  while (const std::size_t length = static_cast<unsigned char>(packet[at++])) {
    if (length > kLongestDnsLabel || at + length >= packet.size()) return std::nullopt;
    if (!query.name.empty()) query.name += '.';
    for (const char byte : to_lower(packet.substr(at, length)))
      query.name += contains("abcdefghijklmnopqrstuvwxyz0123456789-_", {&byte, 1}) ? byte : '?';
    at += length;
  }
  if (query.name.size() > kLongestDnsName || at + kAddressInInternet.size() > packet.size())
    return std::nullopt;
  query.wants_address = packet.substr(at).starts_with(kAddressInInternet);
  query.echo = packet.substr(0, at + kAddressInInternet.size());
  return query;
}

std::string dns_reply(const DnsQuery& query, DnsStatus status, std::uint32_t address) {
  auto reply = query.echo;
  reply[2] = static_cast<char>(0x84 | (reply[2] & 1));  // An authority's reply, with the wish for recursion.
  reply[3] = static_cast<char>(0x80 | static_cast<int>(status));
  reply.replace(6, 6, 6, '\0');
  if (status != DnsStatus::kFound || !query.wants_address) return reply;
  reply[7] = 1;
  // It points at the question's name, and may not be cached, since the rules can change.
  reply += concat("\xC0\x0C"sv, kAddressInInternet, "\0\0\0\0\0\4"sv);
  for (int shift = 24; shift >= 0; shift -= 8) reply += static_cast<char>(address >> shift);
  return reply;
}

}  // namespace lanekeep::guest
