#include <algorithm>

#include "common/secrets/mask.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/agents/packages/credentials.hpp"
#include "lane/agents/packages/managers.hpp"

namespace lanekeep::agents {
namespace {

constexpr std::string_view kSparse = "sparse+";

// Cargo's tables of registries and sources, with the tokens.
Result<Json> cargo_settings(const Inquiry& inquiry) {
  const auto home = inquiry.place("CARGO_HOME", ".cargo");
  Strings arguments{"-Zunstable-options", "config", "get", "--format", "json"};
  for (const auto* name : {"/config.toml", "/config"}) TRY(inquiry.settings(home + name));
  if (const auto path = home + "/credentials.toml"; !TRY(inquiry.settings(path)).empty()) {
    arguments.insert(arguments.end(), {"--config", path});
  }
  // Only an unstable command prints them, and this variable lets a stable cargo run it.
  auto settings = TRY(parse_json(
      TRY(inquiry.ask({"cargo"}, arguments, {{"RUSTC_BOOTSTRAP", "1"}, {"RUSTUP_AUTO_INSTALL", "0"}}))));
  constexpr std::string_view kStart = "CARGO_REGISTRIES_";
  constexpr std::string_view kEnd = "_INDEX";
  for (const auto& [name, value] : inquiry.environment()) {
    if (!name.starts_with(kStart) || !name.ends_with(kEnd) || name.size() <= kStart.size() + kEnd.size())
      continue;
    auto registry = to_lower(name.substr(kStart.size(), name.size() - kStart.size() - kEnd.size()));
    std::ranges::replace(registry, '_', '-');
    settings["registries"][registry]["index"] = value;
  }
  return settings;
}

// Its index and its files are on hosts below the name that cargo gives; publishing is on the name itself.
Result<std::string> default_cargo_hosts(const Inquiry& inquiry) {
  for (const auto& line : split(TRY(inquiry.ask({"cargo"}, {"--list"})), '\n')) {
    const auto words = split(line, ' ');
    if (words.size() > 1 && words.front() == "search" && contains(words.back(), "."))
      return "*." + words.back();
  }
  return fail("cargo does not name its default registry; open it with --allow-net");
}

class CargoTwin {
 public:
  explicit CargoTwin(const Environment& environment) : environment_(environment) {}

  Result<> add_registry(const std::string& name, const Json& table) {
    if (!table.contains("index")) return {};
    auto prefix = to_upper("CARGO_REGISTRIES_" + name);
    std::ranges::replace(prefix, '-', '_');
    auto token = variable(environment_, prefix + "_TOKEN");
    if (token.empty()) token = table.value("token", "");
    const auto index = TRY(open(table.value("index", ""), token));
    // As variables, since a name is spelled with '-' or '_' only where it is used.
    configuration.variables[prefix + "_INDEX"] = index;
    if (token.empty()) return {};
    // Cargo will not ask a registry that wants a token without having one.
    configuration.variables[prefix + "_TOKEN"] = "lanekeep-placeholder";
    configuration.variables[prefix + "_CREDENTIAL_PROVIDER"] = "cargo:token";
    return {};
  }

  Result<> add_source(const std::string& name, const Json& table) {
    auto& text = configuration.files[".cargo/config.toml"];
    text += concat("[source.", json_quote(name), "]\n");
    for (const auto& [key, value] : table.items()) {
      const auto written = value.get<std::string>();
      text += concat(
          json_quote(key), " = ",
          json_quote(key == "registry" ? TRY(open(written, "")) : secrets::without_credentials(written)),
          '\n');
    }
    return {};
  }

  Configuration configuration{.caches = {".cargo/registry"}};

 private:
  // Returns the index's URL for the lane.
  Result<std::string> open(const std::string& index, const std::string& token) {
    const auto scheme = index.starts_with(kSparse) ? kSparse : "";
    if (!index.substr(scheme.size()).starts_with("http")) return index;
    auto registry = TRY(registry_at(index.substr(scheme.size())));
    if (!token.empty()) registry.authorization = token;  // Cargo sends it as it is, with no scheme.
    configuration.registries.push_back(beside_index(registry, {"index"}));
    return concat(scheme, registry.url);
  }

  const Environment& environment_;
};

Result<Configuration> configuration_from(const Json& settings, const Inquiry& inquiry) {
  CargoTwin twin(inquiry.environment());
  const auto registries = settings.value("registries", Json::object());
  const auto sources = settings.value("source", Json::object());
  for (const auto& [name, table] : registries.items()) TRY(twin.add_registry(name, table));
  for (const auto& [name, table] : sources.items()) TRY(twin.add_source(name, table));
  if (!sources.contains("/crates-io/replace-with"_json_pointer)) {
    twin.configuration.other_destinations = {TRY(default_cargo_hosts(inquiry))};
  }
  return std::move(twin.configuration);
}

}  // namespace

Result<Configuration> ask_cargo(const Inquiry& inquiry) {
  const auto settings = TRY(cargo_settings(inquiry));
  auto configuration =
      TRY(TRY(decoding("cargo settings", [&] { return configuration_from(settings, inquiry); })));
  for (const auto* name : {"/credentials.toml", "/credentials", "/config.toml", "/config"}) {
    const auto path = inquiry.place("CARGO_HOME", ".cargo") + name;
    const auto text = TRY(inquiry.settings(path));
    if (contains(text, "token") || secrets::credential_in(text)) configuration.token_files.push_back(path);
  }
  return configuration;
}

}  // namespace lanekeep::agents
