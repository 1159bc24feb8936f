#include "broker/operator_network.hpp"

#include <algorithm>
#include <array>

#include "broker/address.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::array kAuthorityVariables{
    "SSL_CERT_FILE",     "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO", "PIP_CERT"};

// Lower case wins, as in curl.
std::string in_either_case(const Environment& environment, std::string_view name) {
  const auto lower = variable(environment, name);
  return std::string(trim(lower.empty() ? variable(environment, to_upper(name)) : lower));
}

bool is_exempt_by(std::string_view entry, const Destination& to) {
  if (entry == "*") return true;
  const auto address = Address::parse(to.host);
  if (address && (in_range(*address, entry) || Address::parse(std::string(entry)) == address)) return true;
  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  const auto exempt = parse_destination(entry, to.port);
  return exempt && exempt->port == to.port &&
         (to.host == exempt->host || to.host.ends_with('.' + exempt->host));
}

}  // namespace

Result<std::optional<Url>> operator_proxy(const Environment& environment, const Destination& to,
                                          Traffic traffic) {
  auto exemptions = in_either_case(environment, "no_proxy");
  std::ranges::replace(exemptions, ' ', ',');
  for (const auto& entry : split(exemptions, ',')) {
    if (is_exempt_by(entry, to)) return std::nullopt;
  }
  for (const auto* name : {traffic == Traffic::kPlainHttp ? "http_proxy" : "https_proxy", "all_proxy"}) {
    const auto value = in_either_case(environment, name);
    if (value.empty()) continue;
    auto url = parse_url(contains(value, "://") ? value : "http://" + value);
    if (!url)
      return fail("cannot use the proxy in ", name, ": it must be http[s]://[USER:PASSWORD@]HOST:PORT");
    return std::move(*url);
  }
  return std::nullopt;
}

Strings operator_proxy_variables(const Environment& environment) {
  Strings names;
  for (const auto& [name, value] : environment) {
    // With npm_config_proxy, YARN_HTTPS_PROXY and their like, which would override the lane's own.
    const auto lower = to_lower(name);
    if (lower.ends_with("_proxy") || lower.ends_with("-proxy") || lower.ends_with("_noproxy")) {
      names.push_back(name);
    }
  }
  return names;
}

Environment operator_authorities(const Environment& environment) {
  Environment files;
  for (const auto* name : kAuthorityVariables) {
    const auto value = variable(environment, name);
    if (value.empty()) continue;
    if (const auto path = real_path(value); path && !is_folder(*path)) files[name] = *path;
  }
  return files;
}

Environment effective_authorities(const Environment& environment) {
  auto files = operator_authorities(environment);
  const auto usual = variable(files, "SSL_CERT_FILE");
  files.emplace("NODE_EXTRA_CA_CERTS", "/dev/null");  // It adds to Node's own; the others replace.
  for (const auto* name : kAuthorityVariables) files.emplace(name, usual);
  return files;
}

}  // namespace lanekeep::broker
