// MCP servers, in the spellings of all four agents. A local one runs in the lane, as any command does. A
// remote one is reached through the broker, which alone has its URL and its token.
#include <algorithm>

#include "broker/announcement.hpp"
#include "common/sys/path.hpp"
#include "lane/agents/own/belongings.hpp"
#include "lane/agents/own_addresses.hpp"

namespace lanekeep::agents {
namespace {

// ${NAME}, ${NAME:-DEFAULT}, $NAME and {env:NAME}.
Result<std::string> expanded(std::string_view text, const Environment& environment) {
  constexpr std::string_view kNameLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("{file:")) return fail("its token is in a file; put that in a variable");
    const std::size_t lead = text.starts_with("${")      ? 2
                             : text.starts_with("{env:") ? 5
                             : text.starts_with('$')     ? 1
                                                         : 0;
    const auto end =
        lead == 1 ? std::min(text.find_first_not_of(kNameLetters, 1), text.size()) : text.find('}');
    const auto inside = lead == 0 || end == std::string_view::npos ? "" : text.substr(lead, end - lead);
    const auto colon = std::min(inside.find(":-"), inside.size());
    const std::string name(inside.substr(0, colon));
    if (name.empty() || (lead == 1 && !environment.contains(name))) {
      result += text.front();
      text.remove_prefix(1);
      continue;
    }
    if (!environment.contains(name) && colon == inside.size())
      return fail("the variable ", name, " is not set");
    result += environment.contains(name) ? environment.at(name) : std::string(inside.substr(colon + 2));
    text.remove_prefix(end + (lead == 1 ? 0 : 1));
  }
  return result;
}

// Takes them out of `server`.
Result<Environment> take_fields(Json& server, const Environment& environment) {
  if (server.contains("headersHelper") || server.contains("http_headers_helper"))
    return fail("a program gives its token, and none of yours runs for a lane; put the token in its headers");
  Environment fields;
  for (const auto& [key, before, after] :
       {std::tuple{"headers", "", ""}, {"http_headers", "", ""}, {"env_http_headers", "${", "}"}}) {
    if (server.contains(key) && server[key].is_object()) {
      for (const auto& [name, value] : server[key].get_ref<const Json::object_t&>())
        fields[name] = TRY(expanded(concat(before, text_at(server[key], name), after), environment));
    }
    server.erase(key);
  }
  if (const auto name = text_at(server, "bearer_token_env_var"); !name.empty())
    fields["Authorization"] = TRY(expanded(concat("Bearer ${", name, '}'), environment));
  for (const auto* key : {"bearer_token_env_var", "oauth"}) server.erase(key);
  return fields;
}

// The registry from which the server's command fetches it, if it does.
std::string registry_needed_by(const Json& server) {
  const auto& command = server.contains("command") ? server["command"] : server;
  const auto& first = command.is_array() && !command.empty() ? command[0] : command;
  const auto program = first.is_string() ? name_of(first.get<std::string>()) : "";
  return program == "npx" || program == "bunx" ? "npm" : program == "uvx" || program == "pipx" ? "pypi" : "";
}

}  // namespace

Result<> Belongings::broker_server(const std::string& name, Json& server, const char* url_key) {
  auto& rules = task_.policy.broker;
  const auto number = rules.secrets.size();
  broker::Secret secret{.name = concat("MCP_SERVER_", number),
                        .upstream = TRY(expanded(text_at(server, url_key), host_.environment)),
                        .url_env = concat("LANE_MCP_URL_", number),
                        .credential = broker::Credential::kEndpoint,
                        .fields = TRY(take_fields(server, host_.environment))};
  const auto url = broker::parse_url(secret.upstream);
  if (!url || !broker::validate(secret))
    return fail("the broker serves only https, or http on your loopback");
  secret.network = own_addresses_of(url->to);
  if (broker::credentials_of(secret).empty())
    note("any browser sign-in to the MCP server " + name, "only a token in its settings can be brokered");
  brought_.servers.push_back(concat(name, " (", url->to.host, ')'));
  rules.secrets.push_back(std::move(secret));
  server[url_key] = broker::lane_variables(rules).at(rules.secrets.back().url_env);
  return {};
}

void Belongings::broker_servers(Json& servers) {
  if (!servers.is_object()) return;
  Strings lost;
  for (auto& [name, server] : servers.get_ref<Json::object_t&>()) {
    const bool is_off = !server.is_object() || (server.contains("enabled") && server["enabled"] == false);
    const auto* url_key = server.contains("httpUrl") ? "httpUrl" : "url";
    if (is_off) {
      lost.push_back(name);
    } else if (server.contains(url_key)) {
      if (const auto brokered = broker_server(name, server, url_key); !brokered) {
        note("the MCP server " + name, brokered.error().message);
        lost.push_back(name);
      }
    } else if (const auto registry = registry_needed_by(server);
               !registry.empty() && std::ranges::count(task_.policy.registries, registry) == 0) {
      note("the package of the MCP server " + name,
           "to let the lane fetch it, add --allow-registry " + registry);
    }
  }
  for (const auto& name : lost) servers.erase(name);
}

}  // namespace lanekeep::agents
