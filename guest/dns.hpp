// As much of DNS (RFC 1035) as a resolver needs that knows only IPv4 addresses and asks no other server.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lanekeep::guest {

struct DnsQuery {
  std::string name;  // In lower case, with no final dot. A byte that no host name has is a question mark.
  bool wants_address = false;
  std::string echo;  // The header and the question, with which the reply starts.
};

// Nothing, unless this is a plain query with one question.
std::optional<DnsQuery> parse_dns_query(std::string_view packet);

enum class DnsStatus : char { kFound = 0, kFailure = 2, kNoSuchName = 3 };

// `address` is in the host's byte order, and is given only if it was found and wanted.
std::string dns_reply(const DnsQuery& query, DnsStatus status, std::uint32_t address = 0);

}  // namespace lanekeep::guest
