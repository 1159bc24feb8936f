#include "vmctl/cli/explain_git_env.hpp"

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "envscrub/scrub.hpp"
#include "shim/real_git.hpp"
#include "shim/refusing.hpp"
#include "vmctl/cli/task_options.hpp"

namespace lanekeep::cli {
namespace {

std::string_view json_truth(bool value) { return value ? "true" : "false"; }

// The settings and variables that the call came with, and that git will not get.
Strings stripped_from(const shim::Invocation& asked, const shim::Invocation& forwarded) {
  Strings names;
  for (const auto& setting : asked.settings) {
    if (!git::value_of(forwarded.settings, setting.key)) names.push_back(setting.key);
  }
  for (const auto& entry : asked.environment) {
    if (!forwarded.environment.contains(entry.first)) names.push_back(entry.first);
  }
  return shim::masked(names);
}

Result<int> explain_git(const Arguments& arguments) {
  shim::Words words = arguments.rest;
  const auto take = [&](std::string_view word) {
    const bool there = !words.empty() && words[0] == word;
    if (there) words = words.subspan(1);
    return there;
  };
  const bool json = take("--json") || arguments.has("--json");
  take("--");
  if (words.empty()) return fail("say which git call to explain, as in `lane explain git branch -v topic`");

  const auto environment = current_environment();
  const auto card = wire::read_lane_card();
  shim::RealGit git(environment, card);
  const auto decision = shim::decide(words, environment, card, git);
  const auto kind = shim::name_of(decision.ruling.kind);
  const auto rule =
      decision.scratch ? "it touches only a scratch repository" : shim::masked({{decision.ruling.rule}})[0];
  const auto advice = decision.allowed ? "" : shim::advice_for(decision, card.has_value());
  auto stripped =
      decision.allowed ? stripped_from(shim::parse_invocation(words, environment), decision.call) : Strings{};
  if (json) {
    for (auto& name : stripped) name = json_quote(name);
    print(concat("{\"allowed\":", json_truth(decision.allowed), ",\"class\":", json_quote(kind),
                 ",\"rule\":", json_quote(rule), ",\"read_intent\":", json_truth(decision.ruling.read_intent),
                 ",\"advice\":", json_quote(advice), ",\"stripped\":[", join(stripped, ","), "]}\n"));
  } else {
    print(concat(decision.allowed ? "allowed" : "refused", " (", kind, "): git ",
                 printable(shell_join(shim::masked(words))), "\n  rule: ", printable(rule), '\n',
                 stripped.empty() ? "" : concat("  stripped: ", printable(join(stripped, ", ")), '\n'),
                 advice.empty() ? "" : concat("  instead: ", advice, '\n')));
  }
  return decision.allowed ? 0 : 1;
}

Result<int> explain_env(const Arguments& arguments) {
  const auto policy = TRY(named_policy(arguments));
  auto rules = policy.environment;
  for (const auto& name : arguments.all("--keep")) rules.keep.push_back(name);
  for (const auto& name : arguments.all("--drop")) rules.drop.push_back(name);
  const auto word = arguments.get("NAME");
  const auto name = word.substr(0, word.find('='));
  if (name.empty()) return fail("say which variable to explain, as in `lane explain env GITHUB_TOKEN`");
  const auto value = name.size() < word.size() ? word.substr(name.size() + 1) : variable(name.c_str());
  auto ruling = envscrub::rule_on(name, value, rules);
  for (const auto& secret : policy.broker.secrets) {
    if (secret.name == name || secret.from == "env:" + name) {
      ruling = {.kept = false, .reason = "it is a key that the broker holds"};
    }
    if (!secret.upstream.empty()) rules.set.insert({{secret.name, ""}, {secret.url_env, ""}});
  }
  const bool replaced = rules.set.contains(name) || envscrub::fixed_variables().contains(name);
  if (replaced) ruling = {.kept = false, .reason = "a lane gets a value of its own for it"};
  if (arguments.has("--json")) {
    print(concat("{\"name\":", json_quote(name), ",\"kept\":", json_truth(ruling.kept),
                 ",\"replaced\":", json_truth(replaced), ",\"rule\":", json_quote(ruling.reason), "}\n"));
  } else {
    print(printable(concat(ruling.kept ? "kept"
                           : replaced  ? "replaced"
                                       : "dropped",
                           ": ", name)) +
          concat("\n  rule: ", printable(ruling.reason), '\n'));
  }
  return ruling.kept ? 0 : 1;
}

}  // namespace

Command explain_git_command() {
  return {.name = "explain git",
          .summary = "Say whether the git shim would pass a call, and by which rule; the call is not run",
          .example = "lane explain git [--json] branch -v topic",
          .rest = Rest::kEverything,
          .run = explain_git};
}

Command explain_env_command() {
  return {.name = "explain env",
          .summary = "Say whether a lane would get a variable, and by which rule; no value is shown",
          .example = "lane explain env GITHUB_TOKEN",
          .options = {{"NAME", "", "A variable, judged with its value here; or NAME=VALUE", Count::kRequired},
                      {"--keep", "NAME", "As for lane-envscrub", Count::kMany},
                      {"--drop", "NAME", "As for lane-envscrub", Count::kMany},
                      {"--policy", "FILE", "A policy whose rules count too"},
                      {"--json", "", "Print JSON"}},
          .run = explain_env};
}

}  // namespace lanekeep::cli
