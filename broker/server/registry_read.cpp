#include "broker/server/registry_read.hpp"

#include <algorithm>

#include "broker/server/placeholder.hpp"

namespace lanekeep::broker {
namespace {

// Web frameworks let X-HTTP-Method-Override, ?_method= and their like turn a GET into anything.
bool names_another_method(const Head& request) {
  const auto mentions_method = [](std::string_view text) { return contains(to_lower(text), "method"); };
  const auto query = request.target.find('?');
  return (query != std::string::npos && mentions_method(percent_decode(request.target.substr(query)))) ||
         std::ranges::any_of(request.fields, mentions_method, &Field::name);
}

}  // namespace

const ServedRegistry* registry_read_by(const Head& request, const Url& server,
                                       const std::vector<ServedRegistry>& registries) {
  if ((request.method != "GET" && request.method != "HEAD") || names_another_method(request)) return nullptr;
  const auto found = std::ranges::find_if(registries, [&](const ServedRegistry& registry) {
    return !registry.authorization.empty() && registry.url.to == server.to &&
           registry.url.tls == server.tls && stays_under(request.target, registry.url.target);
  });
  return found == registries.end() ? nullptr : &*found;
}

}  // namespace lanekeep::broker
