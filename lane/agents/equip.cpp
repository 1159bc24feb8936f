#include "lane/agents/equip.hpp"

#include <algorithm>

#include "broker/announcement.hpp"
#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "lane/agents/instructions.hpp"
#include "lane/agents/own_addresses.hpp"
#include "lane/agents/packages/opening.hpp"
#include "lane/agents/web_tools.hpp"
#include "lane/policy/document.hpp"
#include "lane/run/brief.hpp"
#include "lane/run/withheld_keys.hpp"

namespace lanekeep::agents {
namespace {

constexpr std::string_view kPresetEnding = ".jsonc";

policy::PolicyFile approval_of(const std::string& path, std::string_view bytes, const Preset& preset) {
  return {.path = real_path(path).value_or(path),
          .policy = {.broker = {.secrets = preset.keys}},
          .grants = grants(preset),
          .digest = sha256_of(bytes)};
}

Result<Strings> built_in_names() {
  Strings names;
  for (const auto& file : TRY(list_folder(TRY(this_install()).share("agents")))) {
    if (file.ends_with(kPresetEnding)) names.push_back(file.substr(0, file.size() - kPresetEnding.size()));
  }
  return names;
}

Result<Preset> load_preset(registry::Registry& registry, run::Task& task) {
  const auto& agent = task.policy.agent;
  if (!policy::is_preset_path(agent)) return built_in_preset(to_lower(trim(agent)));
  const auto path =
      agent.starts_with("~/") ? variable("HOME") + agent.substr(1) : path_join(task.origin, agent);
  const auto bytes = TRY(read_file(path, policy::kLongestDocument));
  auto preset = TRY(parse_preset(bytes, path));
  for (auto& approval : TRY(policy::require_approval(registry, approval_of(path, bytes, preset)))) {
    task.approvals.push_back(std::move(approval));
  }
  // Codex offers its web tool in every request, so a preset that left it on would have them all refused.
  for (const auto& name : preset.without_web_tools.empty() ? TRY(built_in_names()) : Strings{}) {
    auto built_in = TRY(built_in_preset(name));
    if (built_in.folder == preset.folder) preset.without_web_tools = std::move(built_in.without_web_tools);
  }
  return preset;
}

// The key as the operator's variables adjust it; nothing if they do not hold it.
Result<std::optional<broker::Secret>> as_operator_has(broker::Secret key, const Environment& environment) {
  if (key.from.starts_with("env:")) {
    const std::string value(trim(variable(environment, key.from.substr(4))));
    if (value.empty()) return std::nullopt;
    if (value.starts_with("op://")) key.from = value;
  }
  if (const std::string own(trim(variable(environment, key.url_env))); !own.empty()) {
    key.upstream = own;
    if (const auto valid = broker::validate(key); !valid) {
      return fail("cannot use ", key.url_env, ": ", valid.error().message);
    }
    key.network = own_addresses_of(TRY(broker::parse_url(own)).to);
  }
  return key;
}

// A policy's secret for the same base URL comes first: that is how a key is read from a file.
Result<> add_keys(const Preset& preset, const Environment& environment, broker::Rules& rules) {
  const auto is_served = [&](const broker::Secret& key) {
    return std::ranges::count(rules.secrets, key.url_env, &broker::Secret::url_env) > 0;
  };
  Strings sources;
  for (const auto& key : preset.keys) {
    sources.push_back(key.from.substr(key.from.find(':') + 1));
    if (is_served(key)) continue;
    if (auto held = TRY(as_operator_has(key, environment))) rules.secrets.push_back(std::move(*held));
  }
  if (std::ranges::count(rules.secrets, "CLAUDE_CODE_OAUTH_TOKEN", &broker::Secret::name) > 0) {
    console::say(
        "Anthropic's terms do not let other programs pass on a subscription's token, as the broker is about "
        "to; use `lane claude`, or an API key",
        Tone::kWarning);
  }
  if (preset.keys.empty() || std::ranges::any_of(preset.keys, is_served)) return {};
  return fail(preset.agent, " needs a key, since a subscription's log-in stays outside the lane; export ",
              join(sources, " or "));
}

std::string filled_in(std::string text, const Environment& variables) {
  for (const auto& [name, value] : variables) {
    const auto slot = concat("${", name, '}');
    for (auto at = text.find(slot); at != std::string::npos; at = text.find(slot, at + value.size())) {
      text.replace(at, slot.size(), value);
    }
  }
  return text;
}

Result<> apply_preset(const Preset& preset, const broker::Setting& host, Keys keys, run::Task& task) {
  auto& policy = task.policy;
  if (keys == Keys::kNeeded) TRY(add_keys(preset, host.environment, policy.broker));
  policy.environment.set.insert(preset.variables.begin(), preset.variables.end());
  for (const auto& [name, below] : preset.moved_by) policy.environment.drop.push_back(name);
  // Left in, the base URL of a key that is not used would send the agent where the lane cannot go.
  for (const auto& key : preset.keys) policy.environment.drop.push_back(key.url_env);

  const auto announced = broker::lane_variables(policy.broker);
  for (const auto& [path, text] : preset.first_run) task.home_files[path] = filled_in(text, announced);
  for (const auto& [path, text] : preset.every_run) task.renewed_files[path] = filled_in(text, announced);
  set_web_tools(preset, task);
  task.renewed_files.merge(TRY(instruction_files(preset, run::brief_for(task), host)));
  return {};
}

}  // namespace

Result<Preset> built_in_preset(const std::string& name) {
  const auto folder = TRY(this_install()).share("agents");
  const auto names = TRY(built_in_names());
  if (std::ranges::count(names, name) == 0) {
    const auto meant = nearest(name, names);
    return fail("there is no agent preset '", name.substr(0, 80), "'; ",
                meant ? concat("did you mean ", *meant, '?')
                      : concat("use ", join(names, ", "), ", or a file's path"));
  }
  const auto path = concat(folder, '/', name, kPresetEnding);
  return parse_preset(TRY(read_file(path, policy::kLongestDocument)), path);
}

Result<> equip(registry::Registry& registry, run::Task& task, Keys keys) {
  task.as_asked = task.policy;
  broker::Setting host{
      .worktree = task.origin, .redact = task.policy.redact, .writable = task.policy.boundary.write};
  host.writable.push_back(registry.state_folder());  // Lanes' homes, caches and work trees.
  std::optional<Preset> preset;
  if (!task.policy.agent.empty()) preset = TRY(load_preset(registry, task));
  TRY(open_registries(host, task));
  if (preset) TRY(apply_preset(*preset, host, keys, task));
  run::remember_keys(task);
  return {};
}

Result<policy::PolicyFile> read_for_approval(const std::string& path, const std::string& worktree) {
  const auto bytes = read_file(path, policy::kLongestDocument);
  if (!bytes || !is_preset(*bytes)) return policy::read_policy_file(path, worktree);
  return approval_of(path, *bytes, TRY(parse_preset(*bytes, path)));
}

}  // namespace lanekeep::agents
