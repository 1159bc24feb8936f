#include "lane/agents/own/sign_ins.hpp"

#include <algorithm>

#include <sys/stat.h>
#include "broker/lane_reach.hpp"
#include "broker/sign_in.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "lane/agents/own/belongings.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::agents {
namespace {

// As in Codex 0.177, with the variables by which Codex itself lets them be replaced.
constexpr const char* kCodexClient = "app_EMoamEEZ73f0CkXaXp7hrann";
constexpr const char* kCodexTokenUrl = "https://auth.openai.com/oauth/token";
constexpr const char* kCodexUpstream = "https://chatgpt.com/backend-api/codex";

constexpr const char* kClaudeToken = "CLAUDE_CODE_OAUTH_TOKEN";
constexpr const char* kClaudeCredentials = ".credentials.json";

std::string variable_or(const char* name, const char* otherwise) {
  return variable(name).empty() ? otherwise : variable(name);
}

std::string codex_sign_in(const std::string& state_folder) { return state_folder + "/sign-ins/codex"; }

// Not in lanekeep's state, of which no lane may see any part.
std::string claude_sign_in() {
  const auto data = variable("XDG_DATA_HOME");
  return concat(data.starts_with('/') ? data : variable("HOME") + "/.local/share",
                "/lanekeep-claude-sign-in");
}

}  // namespace

Result<> sign_in_to_codex(const std::string& state_folder, const Strings& arguments) {
  const auto path = codex_sign_in(state_folder);
  TRY(make_folders(parent_of(path)));
  const auto home = TRY(TempFolder::make(path + "-"));
  broker::Setting host{.writable = {state_folder}};
  host.worktree = git::find_repository(".").value_or(git::Repository{state_folder}).worktree;
  const broker::LaneReach reach(host);
  const auto program = reach.program("codex");
  if (!program) return fail("Codex does the signing in: ", program.error().message);

  Program login{.argv = {*program, "login", "-c", "cli_auth_credentials_store='file'"},
                .environment = reach.safe_environment(host.environment),
                .folder = "/"};
  login.argv.insert(login.argv.end(), arguments.begin(), arguments.end());
  (*login.environment)["CODEX_HOME"] = home.path();
  TRY(interruption::watch());
  if (const int status = TRY(TRY(spawn(login)).wait()); status != 0)
    return fail("`codex login` exited ", status, ", so nothing has changed");

  const auto stored = parse_json(read_file(home.path() + "/auth.json").value_or("")).value_or(Json());
  const auto tokens = stored.contains("tokens") ? stored["tokens"] : Json();
  broker::SignIn sign_in{.access_token = text_at(tokens, "access_token"),
                         .refresh_token = text_at(tokens, "refresh_token"),
                         .token_url = variable_or("CODEX_REFRESH_TOKEN_URL_OVERRIDE", kCodexTokenUrl),
                         .client_id = variable_or("CODEX_APP_SERVER_LOGIN_CLIENT_ID", kCodexClient),
                         .command = "lane login codex"};
  if (sign_in.access_token.empty() || sign_in.refresh_token.empty())
    return fail("Codex stored no ChatGPT sign-in; for an API key, export OPENAI_API_KEY instead");
  if (const auto account = text_at(tokens, "account_id"); !account.empty())
    sign_in.fields["ChatGPT-Account-ID"] = account;
  const auto lock = TRY(broker::SignIn::lock(path));
  return sign_in.save(path);
}

Result<bool> forget_sign_in(const std::string& state_folder, const std::string& agent) {
  const auto path =
      agent == "codex" ? codex_sign_in(state_folder) : path_join(claude_sign_in(), kClaudeCredentials);
  if (!path_exists(path)) return false;
  // A renewal that is under way would bring it back.
  const auto lock = agent == "codex" ? TRY(broker::SignIn::lock(path)) : UniqueFd();
  TRY(remove_tree(path + ".new"));  // The draft of one that was killed.
  TRY(remove_tree(path));
  return true;
}

bool use_codex_sign_in(const std::string& state_folder, run::Task& task) {
  const auto path = codex_sign_in(state_folder);
  if (!path_exists(path)) return false;
  task.policy.broker.secrets.push_back({.name = "OPENAI_API_KEY",
                                        .from = "file:" + path,
                                        .upstream = kCodexUpstream,
                                        .url_env = "OPENAI_BASE_URL",
                                        .credential = broker::Credential::kSignIn});
  return true;
}

Result<> let_claude_sign_in(run::Task& task, Brought& brought) {
  auto& policy = task.policy;
  for (const auto* host : {"api.anthropic.com", "platform.claude.com", "claude.ai"})
    policy.broker.network.push_back({host, "Claude Code's own sign-in and model"});
  task.caveats.push_back(
      {"secrets", wire::Status::kPartial, "scrubber", "the lane can read your Claude sign-in"});
  if (!policy.web_tools) {
    task.caveats.push_back({"web_tools", wire::Status::kOff, "",
                            "the broker cannot see the model's traffic, so it refuses no web tool"});
  }
  brought.account = "your subscription";
  if (!variable(kClaudeToken).empty()) {
    policy.environment.keep.emplace_back(kClaudeToken);
    return {};
  }
  if (workspace::traits_of(task.place).starts_afresh) {
    brought.advice.emplace_back("type /login; in a VM or a container, that sign-in serves only this lane");
    return {};
  }

  // All lanes share the one file, since its token is replaced at each renewal. They must share nothing else.
  const auto folder = claude_sign_in();
  TRY(make_folders(folder));
  for (const auto& name : TRY(list_folder(folder))) {
    const auto path = path_join(folder, name);
    // A running lane's locks are empty folders.
    const bool is_lock = name.ends_with(".lock") && list_folder(path) == Strings{};
    const bool is_being_written = name.starts_with(concat(kClaudeCredentials, ".tmp"));
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) continue;
    const bool is_recent = std::time(nullptr) - status.st_ctime < 60;
    if (name == kClaudeCredentials ? !S_ISREG(status.st_mode) : !((is_lock || is_being_written) && is_recent))
      TRY(remove_tree(path));
  }
  policy.boundary.write.push_back(folder);
  policy.environment.set["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = folder;
  if (!path_exists(path_join(folder, kClaudeCredentials)))
    brought.advice.emplace_back("type /login to sign in; that one sign-in serves your later lanes");
  return {};
}

}  // namespace lanekeep::agents
