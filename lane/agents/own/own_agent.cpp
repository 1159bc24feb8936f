// What each of the four agents keeps where, and what stops it from asking questions.
#include "lane/agents/own/own_agent.hpp"

#include <algorithm>
#include <cstdlib>

#include "broker/announcement.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "lane/agents/equip.hpp"
#include "lane/agents/instructions.hpp"
#include "lane/agents/own/belongings.hpp"
#include "lane/agents/own/sign_ins.hpp"
#include "lane/policy/combined.hpp"

namespace lanekeep::agents {
namespace {

struct Setup {
  Belongings& own;
  run::Task& task;
  Manner manner;
  Json settings;  // From the agent's main file.

  [[nodiscard]] const std::string& tree() const { return task.repository.worktree; }
};

// An object, whatever was there.
Json& table_at(Json& settings, const std::string& key) {
  if (!settings[key].is_object()) settings[key] = Json::object();
  return settings[key];
}

// A preset finds its key in the operator's variables.
void adopt_variable(const std::string& name, const std::string& value) {
  if (!value.empty())
    ::setenv(name.c_str(), value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): there is one thread.
}

// Claude Code

constexpr std::string_view kClaudeKeyVariables = "ANTHROPIC_AUTH_TOKEN ANTHROPIC_API_KEY ANTHROPIC_BASE_URL";
// Of ~/.claude.json, which is mostly history and caches.
constexpr std::string_view kClaudePreferences =
    "theme editorMode verbose autoCompactEnabled diffTool preferredNotifChannel todoFeatureEnabled "
    "showExpandedTodos respectGitignore lastOnboardingVersion lastReleaseNotesSeen tipsHistory hasSeen* "
    "hasShown* "
    "hasAcknowledged* *Dismissed shiftEnterKeyBindingInstalled optionAsMetaKeyInstalled mcpServers";
constexpr std::string_view kClaudeProjectPreferences =
    "allowedTools mcpServers enabledMcpjsonServers disabledMcpjsonServers disabledMcpServers "
    "hasClaudeMdExternalIncludes*";

Json only(const Json& object, std::string_view keys) {
  auto chosen = Json::object();
  for (const auto& item : object.items()) {
    if (object.is_object() && git::fits_any(keys, item.key())) chosen[item.key()] = item.value();
  }
  return chosen;
}

void find_claudes_key(Json& settings) {
  auto& variables = table_at(settings, "env");
  for (const auto& name : split(kClaudeKeyVariables, ' ')) {
    adopt_variable(name, text_at(variables, name));
    variables.erase(name);
  }
}

Result<> bring_claudes_state(Setup& setup) {
  auto& own = setup.own;
  const auto moved = variable("CLAUDE_CONFIG_DIR").starts_with('/');
  auto stored = own.read(moved ? ".claude.json" : variable("HOME") + "/.claude.json");
  auto state = only(stored, kClaudePreferences);
  auto project = only(table_at(stored, "projects")[setup.task.origin], kClaudeProjectPreferences);
  // The operator has switched these off here, so they get no way out.
  for (const auto& name : project.value("disabledMcpServers", Json::array())) {
    for (auto* scope : {&state, &project})
      table_at(*scope, "mcpServers").erase(name.is_string() ? name.get<std::string>() : "");
  }
  for (auto* scope : {&state, &project}) {
    own.broker_servers(table_at(*scope, "mcpServers"));
    own.adapt(*scope, "");
  }
  project.update({{"hasTrustDialogAccepted", true}, {"hasCompletedProjectOnboarding", true}});
  state["projects"][setup.tree()] = project;
  // An answer to this offer would be lost with the lane, and it would come again in the next.
  state["hasSeenAutoDefaultNudge"] = true;
  return own.write(".claude.json", std::move(state));
}

Result<> bring_claude(Setup& setup) {
  auto& [own, task, manner, settings] = setup;
  for (const auto* key :
       {"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"})
    own.leave_out(settings, key, "it fetches a credential");
  own.leave_out(settings, "sandbox", "the lane is the sandbox, and another cannot start within it");
  for (const auto* name : {"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"})
    own.leave_out(settings["env"], name, "a cloud's credentials cannot be brokered");
  for (const auto& [name, value] : broker::proxy_variables(broker::Ways::kSome))
    own.leave_out(settings["env"], name, "the lane's proxy is the broker");
  own.adapt(settings, "");
  // The preflight asks Anthropic about each host, which the lane may not be able to reach.
  settings["skipWebFetchPreflight"] = true;
  if (!manner.asks)
    settings.update({{"skipDangerousModePermissionPrompt", true}, {"enableAllProjectMcpServers", true}});
  TRY(own.write(".claude/settings.json", settings));

  for (const auto* name : {"skills", "hooks", "commands", "output-styles", "keybindings.json",
                           "plugins/installed_plugins.json", "plugins/known_marketplaces.json"})
    own.copy(name);
  for (const auto* name : {"plugins/cache", "plugins/marketplaces"}) own.show(name);
  const auto marketplaces = own.read("plugins/known_marketplaces.json");
  for (const auto& marketplace : marketplaces) {
    const auto folder = text_at(marketplace, "installLocation");
    if (folder.starts_with('/') && !is_within(folder, own.on_host("")) && !is_within(folder, task.origin) &&
        path_exists(folder + "/.claude-plugin/marketplace.json"))
      own.show(folder);
  }
  auto project = task.origin;
  std::ranges::replace_if(
      project, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  own.copy_once(concat("projects/", project, "/memory"));
  return bring_claudes_state(setup);
}

// Codex

void find_codexs_key(Json& settings) {
  adopt_variable("OPENAI_BASE_URL", text_at(settings, "openai_base_url"));
  settings.erase("openai_base_url");
  const auto provider = table_at(settings, "model_providers")[text_at(settings, "model_provider")];
  settings.erase("model_providers");
  const auto key = variable(text_at(provider, "env_key").c_str());
  if (key.empty() || text_at(provider, "base_url").empty()) return;
  adopt_variable("CODEX_API_KEY", key);
  adopt_variable("OPENAI_BASE_URL", text_at(provider, "base_url"));
  settings.erase("model_provider");
}

Result<> bring_codex(Setup& setup) {
  auto& [own, task, manner, settings] = setup;
  if (text_at(settings, "model_provider") != "openai")
    own.leave_out(settings, "model_provider",
                  "only one with a base_url and a key in a variable can be brokered");
  for (const auto* key : {"default_permissions", "permissions"})
    own.leave_out(settings, key, "the lane is the sandbox, and another cannot start within it");
  own.leave_out(settings, "otel", "the lane cannot reach a collector");
  for (const auto* key : {"projects", "cli_auth_credentials_store", "forced_login_method"})
    settings.erase(key);
  own.broker_servers(table_at(settings, "mcp_servers"));
  own.adapt(settings, "");
  settings["projects"][setup.tree()]["trust_level"] = "trusted";
  if (!manner.asks) settings["approval_policy"] = "never";
  if (settings.contains("plugins")) {
    own.show("plugins");
    task.command.insert(task.command.begin(), {"--enable", "plugins"});
  }
  TRY(own.write(".codex/config.toml", settings));

  for (const auto* name : {"skills", "rules", "memories", "agents"}) own.copy(name);
  if (auto hooks = own.read("hooks.json"); !hooks.empty()) {
    own.adapt(hooks, "hooks.json");
    TRY(own.write(".codex/hooks.json", hooks));
    settings["hooks"] = true;
  }
  // It trusts a hook by its path and its text, and both are others here.
  if (settings.contains("hooks"))
    task.command.insert(task.command.begin(), "--dangerously-bypass-hook-trust");
  return {};
}

// Gemini CLI

Result<> bring_gemini(Setup& setup) {
  auto& [own, task, manner, settings] = setup;
  own.leave_out(table_at(settings, "tools"), "sandbox",
                "the lane is the sandbox, and another cannot start within it");
  own.leave_out(settings, "telemetry", "the lane cannot reach a collector");
  own.broker_servers(table_at(settings, "mcpServers"));
  own.adapt(settings, "");
  table_at(table_at(settings, "security"), "folderTrust")["enabled"] = false;
  for (const auto* name : {"commands", "skills", "policies", "hooks", "extensions", "keybindings.json"})
    own.copy(name);
  return own.write(".gemini/settings.json", settings);
}

// opencode

Result<> bring_opencode(Setup& setup) {
  auto& [own, task, manner, settings] = setup;
  policy::lay_on(settings, own.read("opencode.jsonc"));
  own.broker_servers(table_at(settings, "mcp"));
  own.adapt(settings, "");
  // A base URL of the operator's would lead past the broker.
  for (auto& provider : table_at(settings, "provider")) {
    if (provider.contains("options"))
      own.leave_out(provider["options"], "baseURL", "export it, as ANTHROPIC_BASE_URL or OPENAI_BASE_URL");
  }
  for (const auto* name : {"skills", "plugin", "plugins", "tools", "themes", "tui.json"}) own.copy(name);
  return own.write(".config/opencode/opencode.json", settings);
}

struct OwnAgent {
  const char* name;
  const char* settings;  // Its main file.
  void (*find_key)(Json& settings);
  Result<> (*bring)(Setup& setup);
  std::string_view without_questions;  // Arguments.
  std::string_view to_continue;
};

constexpr auto kOwnAgents = std::to_array<OwnAgent>({
    {"claude", "settings.json", find_claudes_key, bring_claude, "--dangerously-skip-permissions",
     "--continue"},
    {"codex", "config.toml", find_codexs_key, bring_codex, "", "resume --last"},
    {"gemini", "settings.json", nullptr, bring_gemini, "--yolo", "--resume=latest"},
    {"opencode", "opencode.json", nullptr, bring_opencode, "--auto", "--continue"},
});

// A subcommand of the operator's, as in `codex exec` or `opencode run`, comes before our arguments.
Strings command_for(const OwnAgent& agent, Manner manner, Strings arguments) {
  auto ours = split(manner.asks ? "" : agent.without_questions, ' ');
  for (auto& word : split(manner.continues ? agent.to_continue : "", ' ')) ours.push_back(std::move(word));
  const auto subcommand = std::ranges::find_if(
      arguments, [](const std::string& word) { return word == "exec" || word == "run"; });
  const bool has_subcommand = subcommand != arguments.end() && git::fits_any("codex opencode", agent.name);
  arguments.insert(has_subcommand ? subcommand + 1 : arguments.begin(), ours.begin(), ours.end());
  arguments.insert(arguments.begin(), agent.name);
  return arguments;
}

// A key comes first, as it does for the agents themselves.
Result<Keys> choose_account(const OwnAgent& agent, const Preset& preset, const std::string& state_folder,
                            run::Task& task, Brought& brought) {
  const bool has_key = std::ranges::any_of(preset.keys, [&](const broker::Secret& key) {
    return std::ranges::count(task.policy.broker.secrets, key.url_env, &broker::Secret::url_env) > 0 ||
           (key.name != "CLAUDE_CODE_OAUTH_TOKEN" && !trim(variable(key.from.substr(4).c_str())).empty());
  });
  brought.account = "your API key";
  const std::string_view name = agent.name;
  if (has_key || (name != "claude" && name != "codex")) return Keys::kNeeded;
  if (name == "claude") {
    TRY(let_claude_sign_in(task, brought));
    return Keys::kNone;
  }
  if (!use_codex_sign_in(state_folder, task))
    return fail(
        "Codex needs a sign-in of the lane's own; run `lane login codex` once, or export OPENAI_API_KEY");
  brought.account = "your subscription";
  return Keys::kNeeded;
}

}  // namespace

Strings own_agents() {
  Strings names;
  for (const auto& agent : kOwnAgents) names.emplace_back(agent.name);
  return names;
}

Result<Brought> equip_own_agent(registry::Registry& registry, run::Task& task, Manner manner) {
  const auto* agent = std::ranges::find(kOwnAgents, task.policy.agent, &OwnAgent::name);
  if (agent == kOwnAgents.end()) return fail("there is no agent ", task.policy.agent);
  const auto preset = TRY(built_in_preset(agent->name));
  const auto as_asked = task.policy;
  broker::Setting host{
      .worktree = task.origin, .redact = task.policy.redact, .writable = task.policy.boundary.write};
  host.writable.push_back(registry.state_folder());

  Brought brought;
  Belongings own(task, preset, host, TRY(redactor_for(host)), brought);
  Setup setup{own, task, manner, own.read(agent->settings)};
  if (agent->find_key != nullptr) agent->find_key(setup.settings);
  TRY(equip(registry, task, TRY(choose_account(*agent, preset, registry.state_folder(), task, brought))));
  task.as_asked = as_asked;
  TRY(decoding(own.on_host(agent->settings), [&] { return agent->bring(setup); }).and_then([](Result<> done) {
    return done;
  }));
  task.command = command_for(*agent, manner, std::move(task.command));
  return brought;
}

}  // namespace lanekeep::agents
