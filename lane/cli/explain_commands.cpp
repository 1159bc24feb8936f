// lane explain git, env, net and path. Each asks the very function that a lane is held to.
#include "broker/egress.hpp"
#include "broker/known_registries.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "envscrub/scrub.hpp"
#include "guard/profile.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/machine/local/local.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"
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
  const auto rule = decision.scratch ? "it touches only scratch" : shim::masked({{decision.ruling.rule}})[0];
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

// What else bears on the answer.
Strings notes_on(const broker::Destination& to, const broker::Ruling& ruling, const broker::Rules& rules) {
  Strings notes;
  const auto address = broker::Address::parse(to.host);
  if (to.host == "localhost" || (address && scope_of(*address) == broker::Scope::kLoopback)) {
    notes.push_back(
        concat("a lane has its own loopback; the host's is ", broker::kHostLoopback, ':', to.port));
  } else if (ruling.allowed && !address && to.host != broker::kHostLoopback) {
    notes.emplace_back(
        "if the name resolves to a loopback, private or link-local address, that needs allowing too");
  }
  for (const auto& secret : rules.secrets) {
    const auto egress = broker::Egress::make(exceptions_of(secret));
    if (!egress || !egress->rule_on(to).allowed) continue;
    notes.push_back(secret.upstream.empty()
                        ? concat("commands that run with ", secret.name, " can reach it")
                        : concat("it is reached through $", secret.url_env, ", with ", secret.name));
  }
  return notes;
}

std::string ruling_as_json(const broker::Destination& to, const broker::Ruling& ruling,
                           const Strings& notes) {
  Json json{{"to", to.text()}, {"allowed", ruling.allowed}};
  json.update(ruling.allowed
                  ? Json{{"exception", ruling.exception}, {"purpose", ruling.purpose}}
                  : Json{{"reason", ruling.reason}, {"flag", broker::flag_to_allow(ruling.needs)}});
  json["notes"] = notes;
  return to_json_text(json) + '\n';
}

std::string ruling_as_text(const broker::Destination& to, const broker::Ruling& ruling,
                           const Strings& notes) {
  auto text = ruling.allowed
                  ? concat("allowed: ", to.text(), ", by the exception ", ruling.exception, '\n')
                  : concat("denied: ", to.text(), ": ", ruling.reason, "\n  to allow it: lane run ",
                           broker::ways_to_allow(ruling.needs, current_environment()), '\n');
  if (!ruling.purpose.empty()) text += concat("  purpose: ", printable(ruling.purpose), '\n');
  for (const auto& note : notes) text += concat("  note: ", note, '\n');
  return text;
}

Result<int> explain_net(const Arguments& arguments) {
  auto rules = TRY(named_policy(arguments)).broker;
  const auto purposes = arguments.all("--purpose");
  std::size_t index = 0;
  for (const auto& to : arguments.all("--allow-net")) {
    rules.network.push_back({to, purposes.empty() ? "" : purposes[std::min(index++, purposes.size() - 1)]});
  }
  const auto asked = arguments.get("DESTINATION");
  const auto to =
      contains(asked, "://") ? TRY(broker::parse_url(asked)).to : TRY(broker::parse_destination(asked));
  const auto ruling = TRY(broker::Egress::make(rules.network)).rule_on(to);
  const auto notes = notes_on(to, ruling, rules);
  print(arguments.has("--json") ? ruling_as_json(to, ruling, notes) : ruling_as_text(to, ruling, notes));
  return ruling.allowed ? 0 : 1;
}

Result<int> run_explain_path(const Arguments& arguments) {
  auto boundary = TRY(named_policy(arguments)).boundary;
  if (arguments.has("--profile")) boundary.profile = TRY(guard::parse_profile(arguments.get("--profile")));
  for (const auto& [flag, paths] : {std::pair{"--read", &boundary.read},
                                    {"--write", &boundary.write},
                                    {"--hide", &boundary.hide},
                                    {"--show", &boundary.show}}) {
    for (const auto& path : arguments.all(flag)) paths->push_back(path);
  }
  if (const auto repository = git::find_repository("."); repository && !boundary.hide.empty()) {
    TRY(transfer::Hiding(boundary).check(repository->worktree));
    boundary.hide =
        transfer::HiddenPaths::of(TRY(evidence::Baseline::look(*repository)), boundary).for_guard({});
  }
  const auto [asked, path, access, meaning, rule, why] =
      TRY(machine::explain_local_path(boundary, arguments.get("PATH")));
  if (arguments.has("--json")) {
    print(to_json_text({{"version", 1},
                        {"path", asked},
                        {"resolved", path},
                        {"access", access},
                        {"rule", rule},
                        {"why", why}}) +
          '\n');
    return 0;
  }
  print(concat(access, ": ", printable(path), "\n  ", meaning, "\n  why: ", printable(why),
               rule.empty() || rule == path ? "" : " (" + printable(rule) + ")", '\n'));
  return 0;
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

Command explain_net_command() {
  return {
      .name = "explain net",
      .summary = "Say whether a lane could reach a destination, and why",
      .example = "lane explain net docs.example.com:443 --allow-net '*.example.com'",
      .options = {{"DESTINATION", "", "HOST[:PORT], or a URL; nothing is resolved or sent", Count::kRequired},
                  {"--allow-net", "HOST[:PORT]", "An exception, as for lane run", Count::kMany},
                  {"--purpose", "TEXT", "Its purpose, which may be left out here", Count::kMany},
                  {"--policy", "FILE", "A policy whose exceptions count too"},
                  kJsonFlag},
      .run = explain_net};
}

Command explain_path_command() {
  return {.name = "explain path",
          .summary = "Say what a lane started here could do with a path, and why",
          .example = "lane explain path ~/.cargo/credentials.toml",
          .options = {{"PATH", "", "A file or folder; it need not exist", Count::kRequired},
                      {"--profile", "NAME", "locked, standard or compat"},
                      {"--read", "PATH", "As if PATH were shown read-only", Count::kMany},
                      {"--write", "PATH", "As if PATH were writable", Count::kMany},
                      {"--hide", "PATH", "As if PATH were hidden", Count::kMany},
                      {"--show", "GLOB", "As if that were given back", Count::kMany},
                      {"--policy", "FILE", "As under this policy"},
                      kJsonFlag},
          .run = run_explain_path};
}

}  // namespace lanekeep::cli
