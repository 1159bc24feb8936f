// The input is a call of git, a word to a field. A field `$NAME=VALUE` is a variable instead, and `@TEXT` is
// the repository's config.
#include <algorithm>

#include "shim/judge.hpp"
#include "shim/options.hpp"
#include "shim/quoting.hpp"
#include "shim/refusing.hpp"
#include "shim/settings.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::git_arguments {
namespace {

struct Call final : shim::Lookups {
  Strings words;
  Environment environment;
  git::Settings stored;

  git::Settings stored_settings(const shim::Invocation& /*call*/) override { return stored; }
  git::Settings named_settings(const shim::Invocation& /*call*/) override { return {}; }
  bool knows_every_option() override { return true; }
  std::string current_branch(const shim::Invocation& /*call*/) override { return "main"; }

  shim::Judgement judged_after(Strings front = {}) {
    front.insert(front.end(), words.begin(), words.end());
    return shim::judge(shim::parse_invocation(front, environment), *this);
  }
};

Call call_in(std::string_view input) {
  Call call;
  while (!input.empty()) {
    auto field = take_field(input);
    if (const auto equals = field.find('='); field.starts_with('$') && equals != std::string::npos) {
      call.environment[field.substr(1, equals - 1)] = field.substr(equals + 1);
    } else if (field.starts_with('@')) {
      call.stored = git::parse_config(field.substr(1)).value_or(git::Settings{});
    } else {
      call.words.push_back(std::move(field));
    }
  }
  return call;
}

// What the real git is given is itself a read, with no alias left to expand.
void check_forwarded(const shim::Invocation& given) {
  Call again;
  again.words = given.globals;
  again.words.insert(again.words.end(), given.command.begin(), given.command.end());
  again.environment = given.environment;
  again.environment["GIT_CONFIG_PARAMETERS"] = shim::format_parameters(given.settings);
  const auto parsed = shim::parse_invocation(again.words, again.environment);
  REQUIRE(parsed.settings == given.settings, shim::format_parameters(parsed.settings));
  REQUIRE(parsed.command == given.command && parsed.folder == given.folder, shell_join(again.words));
  REQUIRE(again.judged_after().ruling.reads(), shell_join(again.words));

  const auto asks_for_help = given.command.size() == 2 && shim::among("-h --help", given.command[1]);
  const auto always_acts = shim::among(
      "add checkout clone commit fetch merge pull push rebase reset rm update-ref", given.subcommand());
  REQUIRE(!always_acts || asks_for_help);
  for (const auto* name : {"GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF", "GIT_EXEC_PATH", "GIT_CONFIG_COUNT"}) {
    REQUIRE(!given.environment.contains(name), name);
  }
}

void check(std::string_view input) {
  auto call = call_in(input);
  const auto [ruling, judged] = call.judged_after();
  REQUIRE(!ruling.rule.empty());
  REQUIRE(call.judged_after({"--no-pager"}).ruling.kind == ruling.kind);
  REQUIRE(!call.judged_after({"-c", "core.fsmonitor=./program"}).ruling.reads());
  if (ruling.reads()) return check_forwarded(shim::disarmed(judged));

  const auto key = "ghp_" + std::string(36, 'k');
  call.words.push_back(key);
  const auto logged = shim::masked(call.words);
  REQUIRE(logged.size() == call.words.size() && !contains(logged.back(), key));
}

Strings seeds() {
  Strings calls;
  for (const auto* line : {
           "status --porcelain=v2 -z",
           "-C sub --git-dir=.git -c color.ui=false log -3 --oneline -- a",
           "diff -S x --output=file",
           "branch -vv --contains HEAD --no-delete new",
           "tag -n3 -l v*",
           "config --global --get-regexp user",
           "config http.extraHeader value",
           "remote -v show -n origin",
           "stash show -p",
           "apply --check -3 patch",
           "add -n .",
           "commit -h",
           "push https://user:word@example.com/repo",
           "update-index -q --refresh",
           "--bare --exec-path=/x grep -O vi word",
           "--config-env=core.pager=P $P=cat show",
           "$GIT_CONFIG_COUNT=1 $GIT_CONFIG_KEY_0=alias.l $GIT_CONFIG_VALUE_0=log l",
           R"("$GIT_CONFIG_PARAMETERS='a.b'='it'\\''s' 'user.name=x' 'core.bare'=" $GIT_TRACE=/x diff)",
           R"('@[alias]l=lg -3
lg=-c diff.renames log "a b"
x=!sh' l)",
       }) {
    calls.push_back(fields(shim::split_alias(line)));
  }
  return calls;
}

const Registration kTarget{
    "git_arguments",
    {check, seeds,
     "-c -C -- -h --help --version --no- --git-dir --work-tree --namespace --attr-source --list-cmds= alias. "
     "archive bisect blame bundle clean format-patch fsck hash-object help lfs ls-remote merge-file "
     "merge-tree "
     "notes reflog replace rerere submodule symbolic-ref whatchanged worktree --output --stdout --dry-run "
     "--list --end-of-options diff.external core.hookspath filter. pager. include.path $GIT_EXTERNAL_DIFF= "
     "$GIT_PAGER= $GIT_DIR= $GIT_SSH_COMMAND= '\\''"}};

}  // namespace
}  // namespace lanekeep::fuzz::git_arguments
