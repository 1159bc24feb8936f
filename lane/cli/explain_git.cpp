// lane explain git
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "shim/real_git.hpp"
#include "shim/refusing.hpp"

namespace lanekeep::cli {
namespace {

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
  const auto stripped =
      decision.allowed ? stripped_from(shim::parse_invocation(words, environment), decision.call) : Strings{};
  if (json) {
    print(to_json_text({{"allowed", decision.allowed},
                        {"class", kind},
                        {"rule", rule},
                        {"read_intent", decision.ruling.read_intent},
                        {"advice", advice},
                        {"stripped", stripped}}) +
          '\n');
  } else {
    print(concat(decision.allowed ? "allowed" : "refused", " (", kind, "): git ",
                 printable(shell_join(shim::masked(words))), "\n  rule: ", printable(rule), '\n',
                 stripped.empty() ? "" : concat("  stripped: ", printable(join(stripped, ", ")), '\n'),
                 advice.empty() ? "" : concat("  instead: ", advice, '\n')));
  }
  return decision.allowed ? 0 : 1;
}

}  // namespace

Command explain_git_command() {
  return {.name = "explain git",
          .summary = "Say whether the git shim would pass a call, and by which rule; the call is not run",
          .example = "lane explain git branch -v topic",
          .options = {{"--json", "", "Print JSON; it must come before git's own arguments"}},
          .rest = Rest::kEverything,
          .run = explain_git};
}

}  // namespace lanekeep::cli
