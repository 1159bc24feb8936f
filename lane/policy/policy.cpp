#include "lane/policy/policy.hpp"

#include <algorithm>
#include <array>

#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "evidence/glob.hpp"

namespace lanekeep::policy {
namespace {

void add_missing(const Strings& from, Strings& to) {
  for (const auto& item : from) {
    if (std::ranges::count(to, item) == 0) to.push_back(item);
  }
}

constexpr std::array<std::string_view, 3> kProfileNames{"locked", "standard", "compat"};

// Leaves out what is empty, and so the default.
Json without_defaults(const Json& object) {
  auto kept = Json::object();
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
    const bool blank = value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
    if (!blank && value != 0 && value != false && value != "0ms") kept[key] = value;
  }
  return kept;
}

Strings globs_as_typed(Strings globs) {
  for (auto& glob : globs) glob = evidence::as_typed(glob);
  return globs;
}

Json exceptions_as_json(const broker::Rules& rules) {
  auto network = Json::array();
  for (const auto& one : rules.network) {
    network.push_back({{"to", one.to}, {"purpose", one.purpose}});
    if (!one.requests.empty()) network.back()["requests"] = one.requests;
  }
  return network;
}

}  // namespace

std::string to_text(const Policy& policy) {
  auto secrets = Json::array();
  for (const auto& secret : policy.broker.secrets) {
    secrets.push_back(without_defaults({{"name", secret.name},
                                        {"from", secret.from},
                                        {"upstream", secret.upstream},
                                        {"url_env", secret.url_env},
                                        {"commands", secret.commands},
                                        {"network", secret.network},
                                        {"requests", secret.requests},
                                        {"as_file", secret.as_file},
                                        {"consequential", secret.consequential}}));
  }
  const auto& [profile, read, write, hide, show, limits, effort] = policy.boundary;
  const auto& [keep, drop, set] = policy.environment;
  const auto json = without_defaults({
      {"version", kPolicyVersion},
      {"name", policy.name},
      {"brief", policy.brief},
      {"own", globs_as_typed(policy.own)},
      {"profile", to_text(profile)},
      {"files", without_defaults({{"read", read}, {"write", write}, {"hide", hide}, {"show", show}})},
      {"env", without_defaults({{"keep", keep}, {"drop", drop}, {"set", set}})},
      {"network", exceptions_as_json(policy.broker)},
      {"secrets", secrets},
      {"agent", policy.agent},
      {"web_tools", policy.web_tools},
      {"registries", policy.registries},
      {"containers", policy.containers},
      {"carry", policy.carry},
      {"setup", without_defaults({{"run", policy.setup},
                                  {"network", exceptions_as_json(policy.setup_broker)},
                                  {"registries", policy.setup_registries}})},
      {"redact", policy.redact},
      {"limits", without_defaults({{"time", concat(limits.time.count(), "ms")},
                                   {"memory", limits.memory},
                                   {"cpus", limits.cpus},
                                   {"processes", limits.processes},
                                   {"disk", limits.disk}})},
      {"tests", policy.tests},
      {"test_files", globs_as_typed(policy.test_files)},
      {"commits", policy.commits == 1 ? 0 : policy.commits},
      {"consequential", policy.consequential},
      {"integration", without_defaults({{"tests", policy.integration.tests},
                                        {"migrations", policy.integration.migrations},
                                        {"generated", policy.integration.generated},
                                        {"docs", globs_as_typed(policy.integration.docs)},
                                        {"shadow", policy.integration.shadow}})},
  });
  return to_json_text(json, 2) + '\n';
}

std::string_view to_text(wire::Profile profile) {
  return kProfileNames.at(static_cast<std::size_t>(profile));
}

Strings consequential_keys(const Policy& policy) {
  Strings names;
  for (const auto& secret : policy.broker.secrets) {
    if (secret.consequential) names.push_back(secret.name);
  }
  return names;
}

Result<std::uint64_t> parse_count(std::string_view text) {
  text = trim(text);
  if (text.ends_with(".0")) text.remove_suffix(2);
  const auto count = parse_number(text);
  if (!count || *count == 0 || *count > 4'000'000)
    return fail("'", text, "' is not a whole number from 1 to 4000000");
  return *count;
}

Strings package_registry_names() { return {"npm", "pypi", "cargo", "go"}; }

Result<std::string> parse_package_registry(std::string_view text) {
  const auto names = package_registry_names();
  auto name = to_lower(trim(text));
  if (std::ranges::count(names, name) > 0) return name;
  return fail("there is no registry '", text.substr(0, 80), "'; use one of: ", join(names, ", "));
}

bool is_preset_path(std::string_view agent) { return agent.find_first_of("/.") != std::string_view::npos; }

void add_network(const Policy& from, Policy& to) {
  to.broker.add(from.broker);
  to.setup_broker.add(from.setup_broker);
  if (to.agent.empty()) to.agent = from.agent;
  to.web_tools = to.web_tools || from.web_tools;
  add_missing(from.registries, to.registries);
  add_missing(from.setup_registries, to.setup_registries);
}

void mend(const Policy& from, Policy& to) {
  copy_network(from, to);
  for (const auto list : {&Policy::setup, &Policy::tests, &Policy::carry}) {
    if (!(from.*list).empty()) to.*list = from.*list;
  }
  for (const auto list :
       {&Integration::tests, &Integration::migrations, &Integration::generated, &Integration::docs}) {
    if (!(from.integration.*list).empty()) to.integration.*list = from.integration.*list;
  }
  to.commits = std::max(to.commits, from.commits);
  add_missing(from.boundary.read, to.boundary.read);
  add_missing(from.boundary.hide, to.boundary.hide);
  add_missing(from.boundary.show, to.boundary.show);
  add_missing(from.redact, to.redact);
  add_missing(from.test_files, to.test_files);
  for (const auto& [name, value] : from.environment.set) to.environment.set[name] = value;
}

void copy_network(const Policy& from, Policy& to) {
  to.broker = from.broker;
  to.setup_broker = from.setup_broker;
  to.agent = from.agent;
  to.web_tools = from.web_tools;
  to.registries = from.registries;
  to.setup_registries = from.setup_registries;
}

void anchor_paths(wire::Boundary& boundary, const std::string& base, const std::string& home) {
  for (auto* paths : {&boundary.read, &boundary.write, &boundary.hide, &boundary.show}) {
    for (auto& path : *paths)
      path = path_join(base, is_within(path, "~") && !home.empty() ? concat(home, path.substr(1)) : path);
  }
}

void move_paths(wire::Boundary& boundary, const std::string& from, const std::string& to) {
  for (auto* paths : {&boundary.read, &boundary.write, &boundary.hide, &boundary.show}) {
    for (auto& path : *paths) {
      // "../notes" is spelled as if it lay inside.
      if (contains(path + '/', "/../")) path = resolve_path(path).value_or(path);
      if (is_within(path, from)) path.replace(0, from.size(), to);
    }
  }
}

Strings grants(const Policy& policy, const std::string& worktree) {
  Strings lines;
  const auto only = [](const Strings& requests) {
    return requests.empty() ? "" : ", only for " + join(requests, " and ");
  };
  for (const auto& one : policy.broker.network)
    lines.push_back(concat("reach ", one.to, only(one.requests), ": ", one.purpose));
  for (const auto& one : policy.setup_broker.network)
    lines.push_back(concat("reach ", one.to, " during setup", only(one.requests), ": ", one.purpose));
  for (const auto& name : policy.registries) lines.push_back(concat("read from your ", name, " registry"));
  for (const auto& name : policy.setup_registries) {
    lines.push_back(concat("read from your ", name, " registry during setup"));
  }
  if (!policy.agent.empty()) lines.push_back(concat("use your key and instructions for ", policy.agent));
  if (policy.web_tools) lines.emplace_back("use its model's web tools, which can reach any site");
  for (const auto& secret : policy.broker.secrets) {
    const auto key = concat("use the key ", secret.name, " from ", secret.from);
    const auto reach = secret.network.empty() ? "" : ", reaching " + join(secret.network, ", ");
    if (!secret.upstream.empty())
      lines.push_back(concat(key, " at ", secret.upstream, only(secret.requests), reach));
    for (const auto& command : secret.commands) lines.push_back(concat(key, " in `", command, '`', reach));
  }
  for (const auto& [verb, paths] :
       {std::pair{"read ", &policy.boundary.read}, {"write ", &policy.boundary.write}}) {
    for (const auto& path : *paths) {
      const auto target = resolve_path(path);
      if (!target || !is_within(*target, worktree)) lines.push_back(verb + target.value_or(path));
    }
  }
  for (const auto& path : policy.boundary.show)
    lines.push_back(concat("see ", path, ", even if it is hidden"));
  for (const auto& name : policy.environment.keep) lines.push_back("see the variable " + name);
  if (policy.boundary.profile == wire::Profile::kCompat) lines.emplace_back("make nested user namespaces");
  if (policy.containers) lines.emplace_back("run containers");
  return lines;
}

}  // namespace lanekeep::policy
