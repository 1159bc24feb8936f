#include "shim/judge.hpp"

#include <algorithm>

#include "shim/command_tables.hpp"
#include "shim/commands.hpp"
#include "shim/quoting.hpp"
#include "shim/settings.hpp"
#include "shim/typos.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::size_t kLongestAliasChain = 64;

std::optional<std::string> alias_in(const git::Settings& settings, const std::string& name) {
  const auto found = std::find_if(settings.rbegin(), settings.rend(), [&](const git::Setting& setting) {
    return setting.key == "alias." + to_lower(name) || setting.key == concat("alias.", name, ".command");
  });
  if (found == settings.rend()) return std::nullopt;
  return found->value.value_or("");
}

// With a slash in it, a name is a path to git, and in no list.
bool is_absent(const Invocation& call, Lookups& lookups) {
  const auto name = call.subcommand();
  if (!call.puzzle.empty() || contains(name, "/") || contains(name, "\n")) return false;
  if (name.empty()) return true;
  const auto listed = lookups.output(call, {"--list-cmds=builtins,main,others"});
  return listed && std::ranges::count(split(*listed, '\n'), name) == 0;
}

// Rules on the command, and leaves in `call` what its aliases expand to.
Ruling rule_through_aliases(Invocation& call, Lookups& lookups) {
  std::optional<git::Settings> stored;
  Strings chain;
  while (!call.command.empty()) {
    const auto name = call.subcommand();
    const auto known = rule_on_command(call.command);
    if (known && !among(kMayBeAliases, name)) return *known;

    auto alias = alias_in(call.settings, name);
    if (!alias && call.located) {
      if (!stored) stored = lookups.stored_settings(call);
      alias = alias_in(*stored, name);
    }
    if (!alias) {
      // A git that lacks the command must not guess at another.
      call.settings.push_back({"help.autocorrect", "0"});
      auto ruling = known ? *known : rule_on_unknown_command(call.command);
      if (!ruling.reads() && is_absent(call, lookups)) ruling.absent = ruling.read_intent = true;
      return ruling;
    }
    if (alias->starts_with('!')) return {Kind::kExec, concat("the alias ", name, " runs a shell command")};
    auto words = split_alias(*alias);
    if (words.empty() || std::ranges::count(chain, name) > 0) {
      return {Kind::kUnknown, concat("the alias ", name, " is malformed or circular")};
    }
    if (chain.size() == kLongestAliasChain)
      return {Kind::kUnknown, concat("it leads through more than ", kLongestAliasChain, " aliases")};
    chain.push_back(name);
    words.insert(words.end(), call.command.begin() + 1, call.command.end());
    read_words(call, words);
  }
  return {.rule = "it names no command, so git only prints"};
}

Ruling rule_on_call(Invocation& call, Lookups& lookups) {
  auto ruling = rule_through_aliases(call, lookups);
  if (!ruling.reads() && !ruling.read_intent) return ruling;

  if (const auto objection = objection_to_call(call, lookups)) return *objection;
  if (!call.puzzle.empty()) return {Kind::kUnknown, call.puzzle, true};
  // A git that the tables cover rejects such an option, and does nothing. A newer one may act on it.
  if (!ruling.unlisted.empty() && !lookups.knows_every_option()) {
    return {Kind::kUnknown, concat(ruling.unlisted, " is not an option that the shim knows"), true};
  }
  return ruling;
}

}  // namespace

std::optional<Ruling> objection_to_call(const Invocation& call, Lookups& lookups) {
  const auto objection = objection_to_settings(call);
  return objection ? objection : objection_to_file(lookups.named_settings(call), call);
}

Judgement judge(Invocation call, Lookups& lookups) {
  auto ruling = rule_on_call(call, lookups);
  return {std::move(ruling), std::move(call)};
}

}  // namespace lanekeep::shim
