#include "broker/announcement.hpp"

#include <algorithm>
#include "broker/narrowing.hpp"

namespace lanekeep::broker {
namespace {

std::string local_url(std::uint16_t port) { return concat("http://127.0.0.1:", port); }

}  // namespace

std::string placeholder_of(const Secret& secret) { return "lanekeep-placeholder-" + secret.name; }

bool is_on_lane_loopback(const Destination& to) { return to.host == "localhost" || to.host == "127.0.0.1"; }

Strings certified_hosts(const Rules& rules) {
  Strings hosts;
  for (const auto& registry : rules.package_registries) {
    if (const auto url = parse_url(registry.url); url && url->tls) hosts.push_back(url->to.host);
  }
  for (const auto& to : narrowed_destinations(rules)) {
    const bool wildcard = to.starts_with("*.");
    if (const auto parsed = parse_destination(to.substr(wildcard ? 2 : 0)))
      hosts.push_back((wildcard ? "*." : "") + parsed->host);
  }
  return hosts;
}

Environment proxy_variables(Ways ways) {
  Environment variables;
  // Node's own fetch and http ignore the others without this one. It doubles the time that every Node program
  // takes to start, and Node 22 prints a warning, so it is left out where it could gain nothing.
  if (ways == Ways::kSome) variables["NODE_USE_ENV_PROXY"] = "1";
  const auto set = [&](std::string_view name, const std::string& value) {
    // curl and git read http_proxy in lower case alone; some programs read only the upper.
    variables[to_lower(name)] = variables[to_upper(name)] = value;
  };
  set("http_proxy", local_url(kProxyPort));
  set("https_proxy", local_url(kProxyPort));
  // Yarn 2 and later read only their own, and have no exception for the lane's loopback.
  variables["YARN_HTTPS_PROXY"] = local_url(kProxyPort);
  if (ways == Ways::kSome) variables["YARN_HTTP_PROXY"] = local_url(kProxyPort);
  set("no_proxy", "localhost,127.0.0.1,::1,0.0.0.0");  // The lane's own servers, and the base URLs.
  return variables;
}

Environment lane_variables(const Rules& rules) {
  auto variables = proxy_variables(rules.network.empty() ? Ways::kNone : Ways::kSome);
  for (std::size_t index = 0; index < rules.secrets.size(); ++index) {
    const auto& secret = rules.secrets[index];
    auto upstream = parse_url(secret.upstream);
    if (!upstream) continue;
    while (upstream->target.ends_with('/')) upstream->target.pop_back();
    if (secret.credential == Credential::kEndpoint) {
      upstream->target = kEndpointPath;
    } else {
      variables[secret.name] = placeholder_of(secret);
    }
    variables[secret.url_env] = local_url(port_of_secret(index)) + upstream->target;
  }
  return variables;
}

std::vector<std::uint16_t> lane_ports(const Rules& rules) {
  std::vector<std::uint16_t> ports{kProxyPort};
  for (std::size_t index = 0; index < rules.secrets.size(); ++index) {
    if (!rules.secrets[index].upstream.empty()) ports.push_back(port_of_secret(index));
  }
  for (const auto& registry : rules.package_registries) {
    const auto url = parse_url(registry.url);
    if (url && is_on_lane_loopback(url->to) && std::ranges::count(ports, url->to.port) == 0) {
      ports.push_back(url->to.port);
    }
  }
  return ports;
}

}  // namespace lanekeep::broker
