// npm says which registries and files it goes by. It never prints a credential, so those are read from the
// files.
#include <algorithm>
#include <array>

#include "broker/destination.hpp"
#include "common/secrets/mask.hpp"
#include "common/sys/base64.hpp"
#include "common/sys/quote.hpp"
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

// What the operator has chosen for safety, or to make installs work at all, holds in the lane too. A default
// is left out, since an npm of another version would warn of a setting that it does not know.
constexpr std::array kCarriedNpmSettings{"ignore-scripts",
                                         "legacy-peer-deps",
                                         "save-exact",
                                         "omit-lockfile-registry-resolved",
                                         "min-release-age",
                                         "min-release-age-exclude",
                                         "before",
                                         "allow-git",
                                         "allow-remote",
                                         "allow-file",
                                         "allow-directory",
                                         "allow-scripts",
                                         "strict-allow-scripts",
                                         "minimum-release-age"};

std::string carried_npm_settings(const Json& answer, const NpmSettings& written) {
  std::string npmrc;
  for (const std::string key : kCarriedNpmSettings) {
    auto value = answer.contains(key) ? answer[key] : Json();
    if (value.is_null() && written.contains(key)) value = written.at(key);
    // Some versions of npm answer with the date that the age comes to, and refuse to be given both.
    if (key == "before" && written.contains("min-release-age") && !written.contains(key)) continue;
    for (const auto& item : value) {  // A single value is a list of one.
      const auto text = item.is_string() ? item.get<std::string>() : to_json_text(item);
      if (text.empty() || text == "false" || text == "all" || contains(text, "\n")) continue;
      npmrc += concat(key, value.is_array() ? "[]=" : "=", secrets::without_credentials(text), '\n');
    }
  }
  return npmrc;
}

// Yarn 2 and later do not read an npmrc.
std::string yarn_settings(const NpmSettings& registries) {
  std::string text;
  std::string scopes;
  Strings plain_hosts;
  for (const auto& [key, url] : registries) {
    const auto server = concat("npmRegistryServer: ", json_quote(url), '\n');
    if (key == "registry") {
      text += server;
    } else {
      scopes += concat("  ", json_quote(key.substr(1, key.rfind(':') - 1)), ":\n    ", server);
    }
    if (const auto parsed = broker::parse_url(url); parsed && !parsed->tls)
      plain_hosts.push_back(json_quote(parsed->to.host));
  }
  if (!scopes.empty()) text += "npmScopes:\n" + scopes;
  if (!plain_hosts.empty()) text += concat("unsafeHttpWhitelist: [", join(plain_hosts, ", "), "]\n");
  return text;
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
  NpmSettings written;
  NpmSettings global;
  for (const std::string_view which : {"userconfig", "globalconfig"}) {
    const auto path = variable(settings, which);
    const auto text = TRY(inquiry.settings(path));
    if (contains(text, "_auth") || contains(text, "_password") || secrets::credential_in(text)) {
      configuration.token_files.push_back(path);
    }
    const auto in_file = parse_npmrc(text, inquiry.environment());
    written.insert(in_file.begin(), in_file.end());
    if (which == "globalconfig") global = in_file;
  }
  settings.insert(written.begin(), written.end());

  auto& npmrc = configuration.files[".npmrc"];
  NpmSettings urls;
  for (const auto& [key, url] : settings) {
    if (!names_npm_registry(key)) continue;
    auto registry = TRY(registry_at(url));
    npmrc += concat(key, '=', registry.url, '\n');
    urls[key] = registry.url;
    // Yarn 1 has another name for npm's own registry, and its lock files hold that name.
    if (registry.url.starts_with("https://registry.npmjs.org/") ||
        registry.url == "https://registry.npmjs.org")
      configuration.other_destinations = {"registry.yarnpkg.com"};
    add_npm_login(registry, settings);
    // An audit is a POST, which gets no token.
    if (key == "registry" && !registry.authorization.empty()) npmrc += "audit=false\n";
    configuration.registries.push_back(std::move(registry));
  }
  if (!settings.contains("registry"))
    return fail("npm names no registry; set one with `npm config set registry`");
  configuration.files[".yarnrc.yml"] = yarn_settings(urls);
  npmrc += carried_npm_settings(answer, written);
  // Authorities in the global npmrc would replace the lane's, and so shut out the broker. A `cafile` is
  // always taken for a path, so it cannot be set to null.
  if (std::ranges::any_of(configuration.registries, needs_the_broker)) {
    if (global.contains("cafile")) npmrc += "cafile=/dev/null\n";
    if (global.contains("cafile") || global.contains("ca") || global.contains("ca[]")) npmrc += "ca=null\n";
  }
  npmrc += "update-notifier=false\n";
  return configuration;
}

}  // namespace lanekeep::agents
