// The input is a packet that a lane sends to its resolver. The C library's own parser is the judge of the
// reply.
#include "guest/dns.hpp"

#include <arpa/nameser.h>

#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::dns {
namespace {

using guest::DnsStatus;

constexpr std::uint32_t kAddress = 0x7F010203;

void check_reply(std::string_view input, const guest::DnsQuery& query, DnsStatus status) {
  const auto reply = dns_reply(query, status, kAddress);
  REQUIRE(reply.starts_with(input.substr(0, 2)));  // The id.
  REQUIRE(reply.size() <= NS_PACKETSZ);
  REQUIRE(!guest::parse_dns_query(reply));  // Or two resolvers could talk for ever.

  ns_msg message{};
  ns_rr question{}, answer{};
  REQUIRE(::ns_initparse(reinterpret_cast<const unsigned char*>(reply.data()), static_cast<int>(reply.size()),
                         &message) == 0);
  REQUIRE(::ns_parserr(&message, ns_s_qd, 0, &question) == 0);
  REQUIRE(::ns_msg_getflag(message, ns_f_rcode) == static_cast<int>(status));
  REQUIRE(query.wants_address == (question.type == ns_t_a && question.rr_class == ns_c_in));
  // A name that could fit a rule is the very one that was asked for.
  const std::string asked = question.name;
  REQUIRE(contains(query.name, "?") || query.name == (asked == "." ? "" : to_lower(asked)), asked);

  const bool gives = status == DnsStatus::kFound && query.wants_address;
  REQUIRE(ns_msg_count(message, ns_s_an) == (gives ? 1 : 0));
  if (!gives) return;
  REQUIRE(::ns_parserr(&message, ns_s_an, 0, &answer) == 0);
  REQUIRE(answer.name == asked && answer.ttl == 0);
  REQUIRE(std::string(answer.rdata, answer.rdata + answer.rdlength) == big_endian(kAddress, 4));
}

void check(std::string_view input) {
  const auto query = guest::parse_dns_query(input);
  if (!query) return;
  REQUIRE(query->name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.?") == std::string::npos);
  for (const auto status : {DnsStatus::kFound, DnsStatus::kFailure, DnsStatus::kNoSuchName})
    check_reply(input, *query, status);
}

std::string query_for(const Strings& labels, std::uint16_t type) {
  auto packet = "id\1\0\0\1\0\0\0\0\0\0"s;
  for (const auto& label : labels) packet += big_endian(label.size(), 1) + label;
  return concat(packet, '\0', big_endian(type, 2), big_endian(ns_c_in, 2));
}

Strings seeds() {
  const std::string longest(63, 'a');
  return {query_for({"API", "lane", "test"}, ns_t_a), query_for({"api.lane", "test\n"}, ns_t_aaaa),
          query_for({}, ns_t_ns) + "more", query_for({longest, longest, longest, longest.substr(2)}, ns_t_a)};
}

const Registration kTarget{"dns", {check, seeds, "localhost in-addr arpa . - _ ?"}};

}  // namespace
}  // namespace lanekeep::fuzz::dns
