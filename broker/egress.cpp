#include "broker/egress.hpp"

#include <algorithm>

#include "common/sys/quote.hpp"

namespace lanekeep::broker {

std::string flag_to_allow(std::string_view destination) {
  return concat("--allow-net ", shell_quote(destination), " --purpose TEXT");
}

Result<Egress> Egress::make(const std::vector<Exception>& exceptions, const Strings& own_servers) {
  Egress egress;
  egress.own_servers_ = own_servers;
  for (const auto& exception : exceptions) {
    auto text = trim(exception.to);
    const auto refuse = [&](const auto&... why) {
      return fail("cannot allow '", printable(exception.to.substr(0, 300)), "': ", why...);
    };
    if (const auto url = parse_url(text)) return refuse("it is a URL; write ", url->to.text());
    if (contains(text, "/")) return refuse("write HOST[:PORT], with no scheme, path or address range");
    const bool wildcard = text.starts_with("*.");
    if (wildcard) text.remove_prefix(2);
    if (contains(text, "*")) return refuse("a wildcard comes first and has a suffix, as in *.example.com");
    auto to = parse_destination(text);
    if (!to) return refuse(to.error().message);
    if (wildcard && Address::parse(to->host)) return refuse("a wildcard's suffix is a name, not an address");
    egress.patterns_.push_back({std::move(*to), wildcard, exception.purpose});
  }
  return egress;
}

Egress Egress::amended(const std::vector<Amendment>& amendments, Whose whose) const {
  auto egress = *this;
  for (const auto& [allows, to, purpose] : amendments) {
    for (auto pattern : make({{to, purpose}}).value_or(Egress()).patterns_) {
      pattern.effect = !allows                  ? Effect::kDenies
                       : whose == Whose::kLanes ? Effect::kAllows
                                                : Effect::kLiftsDenial;
      if (!allows && (!contains(to, ":") || trim(to).ends_with(']'))) pattern.to.port = 0;
      egress.patterns_.insert(egress.patterns_.begin(), std::move(pattern));
    }
  }
  return egress;
}

std::vector<std::uint16_t> Egress::ports_at(const std::string& host) const {
  std::vector<std::uint16_t> ports;
  for (const auto& pattern : patterns_) {
    const auto port = pattern.to.port;
    if (std::ranges::count(ports, port) == 0 && rule_on({host, port}).allowed) ports.push_back(port);
  }
  return ports;
}

Ruling Egress::rule_on(const Destination& to) const {
  bool lifted = false;
  std::string reason = patterns_.empty() ? "there is no network exception" : "no exception names it";
  for (const auto& pattern : patterns_) {
    // The host's own services are opened only by name, never by *.internal.
    const bool named = pattern.wildcard ? to.host.ends_with('.' + pattern.to.host) && to.host != kHostLoopback
                                        : to.host == pattern.to.host;
    if (!named) continue;
    if (pattern.effect != Effect::kAllows) {
      if (pattern.to.port != 0 && pattern.to.port != to.port) continue;
      lifted = lifted || pattern.effect == Effect::kLiftsDenial;
      if (lifted) continue;
      return {.reason = "the operator has closed it", .closed = true};
    }
    auto exception = concat(pattern.wildcard ? "*." : "", pattern.to.text());
    if (to.port == pattern.to.port) {
      return {.allowed = true, .exception = std::move(exception), .purpose = pattern.purpose};
    }
    reason = concat("the exception ", exception, " is for another port");
  }
  return {.reason = std::move(reason), .needs = to.text()};
}

Ruling Egress::rule_on(const Destination& to, const Address& address) const {
  auto ruling = rule_on(to);
  const auto scope = scope_of(address);
  const Destination literal{address.text(), to.port};
  if (auto of_address = rule_on(literal); ruling.allowed && of_address.closed) return of_address;
  if (!ruling.allowed || scope == Scope::kPublic || rule_on(literal).allowed) return ruling;
  // Some proxies and VPNs answer every name from this range, and then carry the connection to that name.
  if (in_range(address, "198.18.0.0/15")) return ruling;
  if (scope != Scope::kLinkLocal && std::ranges::count(own_servers_, to.text()) != 0) return ruling;
  if (to.host == kHostLoopback && scope == Scope::kLoopback) return ruling;
  return {.reason = concat("it resolves to ", literal.host, ", a ", to_text(scope),
                           " address that no exception names"),
          .needs = literal.text()};
}

}  // namespace lanekeep::broker
