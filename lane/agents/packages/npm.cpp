// npm says which registries and files it goes by. It never prints a credential, so those are read from the
// files.
#include <algorithm>

#include "common/secrets/mask.hpp"
#include "common/sys/base64.hpp"
#include "common/wire/json.hpp"
#include "lane/agents/packages/credentials.hpp"
#include "lane/agents/packages/managers.hpp"

namespace lanekeep::agents {
namespace {

using NpmSettings = std::map<std::string, std::string, std::less<>>;

// ${NAME}, or ${NAME?}. What is not set becomes empty.
std::string with_variables(std::string text, const Environment& environment) {
  for (auto start = text.find("${"); start != std::string::npos; start = text.find("${", start)) {
    const auto end = text.find('}', start);
    if (end == std::string::npos) break;
    const auto value =
        variable(environment, text.substr(start + 2, text.find_first_of("?}", start) - start - 2));
    text.replace(start, end + 1 - start, value);
    start += value.size();
  }
  return text;
}

std::string_view npmrc_word(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return quoted ? text.substr(1, text.size() - 2) : trim(text.substr(0, text.find_first_of(";#")));
}

NpmSettings parse_npmrc(std::string_view text, const Environment& environment) {
  NpmSettings settings;
  for (const auto& line : split(text, '\n')) {
    if (trim(line).starts_with('[')) break;  // npm reads nothing in a section.
    const auto equals = line.find('=');
    if (equals == std::string::npos) continue;
    const auto word = [&](const std::string& part) {
      return with_variables(std::string(npmrc_word(part)), environment);
    };
    settings[word(line.substr(0, equals))] = word(line.substr(equals + 1));
  }
  return settings;
}

bool names_npm_registry(std::string_view key) {
  return key == "registry" || (key.starts_with('@') && key.ends_with(":registry"));
}

// As npm does: the log-in under the longest //HOST/PATH that the registry's URL starts with.
void add_npm_login(broker::PackageRegistry& registry, const NpmSettings& settings) {
  const auto start = registry.url.find("//");
  for (auto place = registry.url.substr(start) + (registry.url.ends_with('/') ? "" : "/"); place.size() > 2;
       place.resize(place.ends_with('/') ? place.size() - 1 : place.rfind('/') + 1)) {
    const auto setting = [&](std::string_view name) { return variable(settings, concat(place, ':', name)); };
    if (const auto token = setting("_authToken"); !token.empty()) {
      registry.authorization = "Bearer " + token;
    } else if (const auto pair = setting("_auth"); !pair.empty()) {
      const auto login = from_base64(pair);
      registry.authorization = "Basic " + pair;
      registry.password = login.substr(login.find(':') + 1);
    } else if (const auto password = setting("_password"); !password.empty()) {
      log_in(registry, setting("username"), from_base64(password));
    } else {
      continue;
    }
    registry.url.replace(start, std::string::npos, place);
    return;
  }
}

}  // namespace

Result<Configuration> ask_npm(const Inquiry& inquiry) {
  const auto answer = TRY(parse_json(TRY(
      inquiry.ask({"npm"}, {"config", "list", "--json", "--no-update-notifier", "--logs-dir=/dev/null"}))));
  Configuration configuration{
      .dropped = {"npm_config_userconfig", "npm_config_*registry", "npm_config_//*", "npm_config_cafile"},
      .caches = {".npm"}};
  NpmSettings settings;
  for (const auto& [key, value] : answer.items()) {
    if (value.is_string()) settings[key] = value.get<std::string>();
  }
  for (const auto& [name, value] : inquiry.environment()) {
    if (!to_lower(name).starts_with("npm_config_")) continue;
    const auto key = name.substr(std::string_view("npm_config_").size());
    settings.emplace(key.starts_with("//") ? key : to_lower(key), value);
  }
  for (const auto* which : {"userconfig", "globalconfig"}) {
    const auto path = variable(settings, which);
    const auto text = TRY(inquiry.settings(path));
    if (contains(text, "_auth") || contains(text, "_password") || secrets::credential_in(text)) {
      configuration.token_files.push_back(path);
    }
    settings.merge(parse_npmrc(text, inquiry.environment()));
  }

  auto& npmrc = configuration.files[".npmrc"];
  for (const auto& [key, url] : settings) {
    if (!names_npm_registry(key)) continue;
    auto registry = TRY(registry_at(url));
    npmrc += concat(key, '=', registry.url, '\n');
    add_npm_login(registry, settings);
    // An audit is a POST, which gets no token.
    if (key == "registry" && !registry.authorization.empty()) npmrc += "audit=false\n";
    configuration.registries.push_back(std::move(registry));
  }
  if (!settings.contains("registry"))
    return fail("npm names no registry; set one with `npm config set registry`");
  // What the operator has chosen for safety, or to make installs work at all, holds in the lane too.
  for (const auto* key :
       {"ignore-scripts", "legacy-peer-deps", "save-exact", "omit-lockfile-registry-resolved"}) {
    if (answer.contains(key) && answer[key] == true) npmrc += concat(key, "=true\n");
  }
  // A file of authorities in the global npmrc would replace the lane's, and so shut out the broker.
  if (std::ranges::any_of(configuration.registries, needs_the_broker)) npmrc += "cafile=null\nca=null\n";
  npmrc += "update-notifier=false\n";
  return configuration;
}

}  // namespace lanekeep::agents
