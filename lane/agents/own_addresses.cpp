#include "lane/agents/own_addresses.hpp"

#include "broker/resolve.hpp"

namespace lanekeep::agents {

Strings own_addresses_of(const broker::Destination& to) {
  Strings named;
  if (to.host == broker::kHostLoopback) return named;
  for (const auto& address : broker::resolve(to.host).value_or(broker::Addresses{})) {
    const auto scope = broker::scope_of(address);
    if (address.text() != to.host && scope != broker::Scope::kPublic && scope != broker::Scope::kLinkLocal) {
      named.push_back(broker::Destination{address.text(), to.port}.text());
    }
  }
  return named;
}

}  // namespace lanekeep::agents
