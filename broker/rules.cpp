#include "broker/rules.hpp"

#include <algorithm>
#include <set>

#include "broker/announcement.hpp"
#include "broker/binding.hpp"
#include "broker/egress.hpp"
#include "broker/narrowing.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kMostSecrets = 64;

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

Result<> validate_variable(std::string_view field, const std::string& name) {
  if (!is_variable_name(name)) return fail("\"", field, "\" must be a variable's name, such as MODEL_KEY");
  if (name == "PATH" || name == "HOME" || proxy_variables(Ways::kSome).contains(name)) {
    return fail("\"", field, "\" cannot be ", name, ", which a lane needs for something else");
  }
  return {};
}

// The value is never repeated: it may be a key, pasted by mistake.
Result<> validate_source(std::string_view from) {
  if (from.starts_with("env:") && is_variable_name(from.substr(4))) return {};
  if (from.starts_with("file:") && from.size() > 5) return {};
  if (from.starts_with("op://") && split(from.substr(5), '/').size() >= 3) return {};
  return fail("\"from\" must be env:NAME, file:PATH or op://VAULT/ITEM/FIELD");
}

// Whether a key sent to `url` crosses no network in the clear.
bool is_private_way(const Url& url) {
  if (url.tls) return true;
  const auto address = Address::parse(url.to.host);
  return address ? in_range(*address, "127.0.0.0/8") || address->text() == "::1"
                 : url.to.host == "localhost" || url.to.host == kHostLoopback;
}

Result<> validate_upstream(const Secret& secret) {
  const auto url = parse_url(secret.upstream);
  if (!url) return fail("\"upstream\" is not valid: ", url.error().message);
  if (!url->user.empty() || (contains(url->target, "?") && secret.credential != Credential::kEndpoint)) {
    return fail("\"upstream\" must be a base URL, with no user, password or query");
  }
  if (!is_private_way(*url)) return fail("\"upstream\" must be https, unless it is on the host's loopback");
  if (secret.as_file) return fail("a key is given as a file only to \"commands\", not to an \"upstream\"");
  if (secret.url_env.empty()) return fail("\"url_env\" must name the variable for the local base URL");
  return validate_variable("url_env", secret.url_env);
}

Result<> validate_fields(const Secret& secret) {
  TRY(validate_variable("name", secret.name));
  if (secret.credential != Credential::kEndpoint) TRY(validate_source(secret.from));
  for (const auto& [name, value] : secret.fields) {
    const auto is_control = [](unsigned char byte) { return byte < ' '; };
    if (name.empty() || name.find_first_of(": ") != std::string::npos ||
        std::ranges::any_of(name + value, is_control))
      return fail("one of its header fields is malformed");
  }
  if (secret.upstream.empty() == secret.commands.empty()) {
    return fail("give either \"upstream\", to broker the key, or \"commands\", to use it on demand");
  }
  if (!secret.upstream.empty()) TRY(validate_upstream(secret));
  if (secret.upstream.empty() && !secret.url_env.empty()) return fail("\"url_env\" needs an \"upstream\"");
  if (secret.upstream.empty() && !secret.requests.empty()) return fail("\"requests\" needs an \"upstream\"");
  for (const auto& rule : secret.requests) TRY(validate_request_rule(rule));
  for (const auto& command : secret.commands) TRY(Binding::parse(command));
  TRY(Egress::make(exceptions_of(secret)));
  return {};
}

}  // namespace

void Rules::add(const Rules& more) {
  const auto append = [](auto& list, const auto& items) {
    list.insert(list.end(), items.begin(), items.end());
  };
  append(network, more.network);
  append(own_servers, more.own_servers);
  append(secrets, more.secrets);
  append(package_registries, more.package_registries);
}

Result<> validate(const Exception& exception) {
  TRY(Egress::make({exception}));
  for (const auto& rule : exception.requests) TRY(validate_request_rule(rule));
  if (!trim(exception.purpose).empty()) return {};
  return fail("cannot allow '", printable(exception.to), "' without a purpose; say what it is for");
}

Result<> validate(const Amendment& amendment) {
  auto valid = validate(Exception{amendment.to, amendment.allows ? amendment.purpose : "none"});
  if (!valid && !amendment.allows)
    valid.error().message.replace(0, std::strlen("cannot allow"), "cannot deny");
  return valid;
}

Result<> validate(const Secret& secret) {
  const auto valid = validate_fields(secret);
  if (valid) return {};
  return fail("secret '", printable(secret.name.substr(0, 100)), "': ", valid.error().message);
}

Result<> validate(const PackageRegistry& registry) {
  const auto url = TRY(parse_url(registry.url));
  if (!registry.authorization.empty() && !is_private_way(url)) {
    return fail("the token for ", url.to.text(), " would cross the network in the clear; use its https URL");
  }
  if (std::ranges::any_of(registry.authorization, [](unsigned char byte) { return byte < ' '; })) {
    return fail("the token for ", url.to.text(), " holds a control character; log in there again");
  }
  return {};
}

Result<> validate(const Rules& rules) {
  for (const auto& registry : rules.package_registries) TRY(validate(registry));
  if (rules.secrets.size() > kMostSecrets) return fail("a lane has at most ", kMostSecrets, " secrets");
  for (const auto& exception : rules.network) TRY(validate(exception));
  std::set<std::string> claimed;
  for (const auto& secret : rules.secrets) {
    TRY(validate(secret));
    if (secret.upstream.empty()) continue;  // It sets no variable in the lane.
    for (const auto& name : {secret.name, secret.url_env}) {
      if (!claimed.insert(name).second) return fail("the secrets set ", name, " twice; rename one");
    }
  }
  return {};
}

std::string token_of(const PackageRegistry& registry) {
  return registry.authorization.substr(registry.authorization.rfind(' ') + 1);
}

Strings credentials_of(const Secret& endpoint) {
  constexpr std::size_t kShortestInUrl = 20;
  Strings parts;
  for (const auto& [name, value] : endpoint.fields) {
    auto last = value.substr(value.rfind(' ') + 1);
    if (last.size() >= kShortestSought &&
        !git::fits_any("accept content-type user-agent *version", to_lower(name)))
      parts.push_back(std::move(last));
  }
  auto target = parse_url(endpoint.upstream).value_or(Url{}).target;
  std::ranges::replace_if(
      target, [](char c) { return c == '?' || c == '&' || c == '='; }, '/');
  for (auto& part : split(target, '/')) {
    if (part.size() >= kShortestInUrl) parts.push_back(std::move(part));
  }
  return parts;
}

std::vector<Exception> exceptions_of(const Secret& secret) {
  const auto purpose = concat(secret.upstream.empty() ? "a command with " : "the upstream of ", secret.name);
  std::vector<Exception> exceptions;
  if (const auto url = parse_url(secret.upstream)) exceptions.push_back({url->to.text(), purpose});
  for (const auto& to : secret.network) exceptions.push_back({to, purpose});
  return exceptions;
}

}  // namespace lanekeep::broker
