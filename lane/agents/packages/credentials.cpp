#include "lane/agents/packages/credentials.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "broker/announcement.hpp"
#include "broker/destination.hpp"
#include "common/sys/base64.hpp"

namespace lanekeep::agents {
namespace {

// A `default` entry is not used: it was not written with this server in mind.
void log_in_by_netrc(broker::PackageRegistry& registry, const broker::Url& url, std::string_view netrc) {
  std::istringstream words{std::string(netrc)};
  std::string user;
  std::string password;
  bool ours = false;
  for (std::string word, value; words >> word;) {
    if (word.starts_with('#')) {
      std::getline(words, value);
    } else if (ours && (word == "machine" || word == "default")) {
      break;
    } else if (word == "machine" || word == "login" || word == "password") {
      words >> std::quoted(value);
      if (word == "machine") ours = to_lower(value) == url.to.host || to_lower(value) == url.to.text();
      if (ours && word != "machine") (word == "login" ? user : password) = value;
    }
  }
  if (!user.empty() || !password.empty()) log_in(registry, user, password);
}

}  // namespace

void log_in(broker::PackageRegistry& registry, std::string_view user, std::string_view password) {
  registry.authorization = "Basic " + to_base64(concat(user, ':', password));
  registry.password = password.empty() ? user : password;  // A token is often given as the user.
}

Result<broker::PackageRegistry> registry_at(std::string_view url, std::string_view netrc) {
  const auto parsed = broker::parse_url(trim(url));
  if (!parsed) return fail("a configured registry is not valid: ", parsed.error().message);
  broker::PackageRegistry registry{
      concat(parsed->tls ? "https://" : "http://", parsed->authority(), parsed->target)};
  const std::string_view user = parsed->user;
  const auto colon = std::min(user.find(':'), user.size());
  if (colon == user.size()) log_in_by_netrc(registry, *parsed, netrc);
  if (!user.empty() && registry.authorization.empty()) {
    log_in(registry, broker::percent_decode(user.substr(0, colon)),
           broker::percent_decode(user.substr(std::min(colon + 1, user.size()))));
  }
  return registry;
}

bool needs_the_broker(const broker::PackageRegistry& registry) {
  const auto url = broker::parse_url(registry.url);
  return !registry.authorization.empty() || (url && broker::is_on_lane_loopback(url->to));
}

broker::PackageRegistry beside_index(broker::PackageRegistry registry, const Strings& index_names) {
  auto pieces = split(registry.url, '/');  // The scheme, the host, and then the path.
  if (pieces.size() > 2 && std::ranges::count(index_names, pieces.back()) > 0) {
    registry.url.erase(registry.url.rfind(pieces.back()));
  }
  return registry;
}

}  // namespace lanekeep::agents
