// lane explain env
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "envscrub/scrub.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/task_options.hpp"

namespace lanekeep::cli {
namespace {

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
    print(to_json_text(
              {{"name", name}, {"kept", ruling.kept}, {"replaced", replaced}, {"rule", ruling.reason}}) +
          '\n');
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

Command explain_env_command() {
  return {.name = "explain env",
          .summary = "Say whether a lane would get a variable, and by which rule; no value is shown",
          .example = "lane explain env GITHUB_TOKEN",
          .options = {{"NAME", "", "A variable, judged with its value here; or NAME=VALUE", Count::kRequired},
                      {"--keep", "NAME", "As for lane-envscrub", Count::kMany},
                      {"--drop", "NAME", "As for lane-envscrub", Count::kMany},
                      {"--policy", "FILE", "A policy whose rules count too"},
                      kJsonFlag},
          .run = explain_env};
}

}  // namespace lanekeep::cli
