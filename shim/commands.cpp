#include "shim/commands.hpp"

#include <algorithm>

#include "shim/command_tables.hpp"

namespace lanekeep::shim {
namespace {

std::string_view effect_of(Kind kind) {
  switch (kind) {
    case Kind::kRead:
      return "only reads";
    case Kind::kMutate:
      return "changes the repository or its files";
    case Kind::kExec:
      return "runs another program";
    case Kind::kWriteFile:
      return "writes a file";
    case Kind::kNetwork:
      return "contacts or serves another repository";
    case Kind::kUnknown:
      break;
  }
  return "is not known to be a read";
}

template <typename... Parts>
Ruling because(Kind kind, const Parts&... subject) {
  return {kind, concat(subject..., ' ', effect_of(kind))};
}

bool is_output(std::string_view word) { return word == "--output" || word.starts_with("--output="); }

// The revision options are too many to list, and are parsed in several passes. So --output counts unless
// every option before it is plainly complete, and it is then a path or the value of a search.
bool has_output_in_order(Words words) {
  constexpr std::string_view kSearches =
      "-S -G -I --grep --grep-reflog --author --committer --src-prefix --dst-prefix --line-prefix";
  constexpr std::string_view kFlags =
      "-p -u -s -i -w -z -r --all --oneline --graph --stat --patch --cached --staged --name-only "
      "--name-status "
      "--no-index --no-color --no-ext-diff --no-merges --follow --quiet";
  for (; !words.empty() && words[0] != "--"; words = words.subspan(1)) {
    const std::string_view word = words[0];
    if (is_output(word)) return true;
    const bool complete = !word.starts_with('-') || words.size() == 1 || !words[1].starts_with('-') ||
                          (word.starts_with("--") && contains(word, "=")) || among(kFlags, word) ||
                          parse_number(word.substr(1));
    if (complete) continue;
    // Only one value is passed over, because an earlier pass may have taken it for an option.
    return std::ranges::any_of(words.subspan(among(kSearches, word) ? 2 : 1), is_output);
  }
  return false;
}

Ruling rule_on_revision_read(std::string_view name, Words words) {
  const bool output =
      std::ranges::any_of(words, is_output) && (!among(kRevisionReads, name) || has_output_in_order(words));
  return output ? because(Kind::kWriteFile, "--output") : because(Kind::kRead, name, " without --output");
}

// What does not fit the table's columns.
std::optional<Ruling> special_case(std::string_view name, const ParsedOptions& parsed) {
  if (name == "apply" && parsed.possibly("3way") != nullptr && parsed.possibly("check") != nullptr) {
    return Ruling{Kind::kMutate, "--3way stores objects, even with --check"};
  }
  if (name == "merge-tree" && parsed.operands.size() == 3)
    return because(Kind::kRead, "merge-tree of three trees");
  if (name == "config" && !parsed.operands.empty() && among("get list", parsed.operands[0])) {
    return because(Kind::kRead, "config ", parsed.operands[0]);
  }
  // A count that comes to -1 cancels -n, and the operand is then a new tag.
  const auto lines = parsed.value("n");
  if (name == "tag" && !lines.empty() && parse_number(lines).value_or(UINT32_MAX) > INT32_MAX) {
    return because(Kind::kUnknown, "-n", lines);
  }
  return std::nullopt;
}

Ruling rule_on_parsed(const OptionCommand& command, std::string_view name, const ParsedOptions& parsed) {
  if (const auto* option = parsed.possibly(command.acting)) {
    const auto* other = std::ranges::find(kOptionKinds, option->name, &OptionKind::name);
    return because(other == kOptionKinds.end() ? command.kind : other->kind, name, ' ', spelled(*option));
  }
  if (auto ruling = special_case(name, parsed)) return *ruling;
  if (const auto* option = parsed.surely(command.reading))
    return because(Kind::kRead, name, ' ', spelled(*option));
  if (command.idle_operands >= 0) {
    const bool idle = std::ssize(parsed.operands) <= command.idle_operands;
    return because(idle ? Kind::kRead : command.kind, name, " with ",
                   count_of(parsed.operands.size(), "operand"));
  }
  if (command.reading.empty()) return because(Kind::kRead, name, " with these options");
  return because(command.kind, name, " without --", command.reading.substr(0, command.reading.find(' ')));
}

Ruling rule_on_options(const OptionCommand& command, std::string_view name, Words words) {
  if (name == "config" && !words.empty() && among(kConfigChanges, words[0])) {
    return because(Kind::kMutate, "config ", words[0]);
  }
  const auto parsed = parse_options(*command.syntax, words);
  auto ruling = rule_on_parsed(command, name, parsed);
  if (!ruling.reads()) return ruling;
  if (among("format-patch fast-export", name) && std::ranges::any_of(words, is_output)) {
    return because(Kind::kWriteFile, "--output");
  }
  if (!parsed.unclear.empty()) return {Kind::kUnknown, concat(parsed.unclear, " is ambiguous"), true};
  ruling.unlisted = parsed.unlisted;
  return ruling;
}

Ruling rule_on_remote_show(Words words) {
  const auto parsed = parse_options(syntax::kRemoteShow, words);
  if (parsed.surely("n") == nullptr && !parsed.operands.empty())
    return because(Kind::kNetwork, "remote show without -n");
  return {.rule = "remote show asks no remote here", .unlisted = parsed.unlisted};
}

Ruling rule_on_family(const Family& family, Words words) {
  const auto parsed = parse_options({family.options, Parsing::kBeforeOperands}, words);
  // `git stash` with an option is `git stash push`.
  const bool none = parsed.operands.empty() || (family.name == "stash" && words[0].starts_with('-'));
  const auto subcommand = none ? "-" : parsed.operands[0];
  const auto call = none ? std::string(family.name) : concat(family.name, ' ', subcommand);
  for (const auto& [list, kind] : {std::pair{family.mutates, Kind::kMutate},
                                   {family.contacts, Kind::kNetwork},
                                   {family.runs, Kind::kExec},
                                   {family.writes, Kind::kWriteFile}}) {
    if (among(list, subcommand)) return because(kind, call);
  }
  if (!among(family.reads, subcommand) || (!none && subcommand == "-")) {
    auto ruling = because(Kind::kUnknown, call);
    // The other families' lists are complete, so git would only print its usage.
    ruling.read_intent = family.name == "lfs" ? among(kLfsNearReads, subcommand) : family.name != "bisect";
    return ruling;
  }
  const auto rest = Words(parsed.operands).subspan(none ? 0 : 1);
  auto ruling = call == "remote show"    ? rule_on_remote_show(rest)
                : family.name == "stash" ? rule_on_revision_read(call, rest)
                                         : because(Kind::kRead, call);
  if (ruling.reads() && !parsed.unlisted.empty()) ruling.unlisted = parsed.unlisted;
  return ruling;
}

bool has_form(const ReadingForm& form, Words words) {
  return std::ranges::count(words, form.needs) > 0 && std::ranges::all_of(words, [&](const auto& word) {
           return word == form.needs || among(form.beside, word);
         });
}

std::optional<Ruling> rule_on_arguments(const std::string& name, Words words) {
  if (among(kAlwaysReads, name)) return because(Kind::kRead, name);
  if (name == "reflog" && !words.empty() && among(kReflogChanges, words[0])) {
    return because(Kind::kMutate, "reflog ", words[0]);
  }
  if (among(kRevisionReads, name) || among(kRearrangingReads, name) || name == "reflog") {
    return rule_on_revision_read(name, words);
  }
  for (const auto& command : kOptionCommands) {
    if (among(command.names, name)) return rule_on_options(command, name, words);
  }
  for (const auto& form : kReadingForms) {
    if (form.name == name && has_form(form, words)) return because(Kind::kRead, name, ' ', form.needs);
  }
  if (const auto* family = std::ranges::find(kFamilies, name, &Family::name); family != kFamilies.end()) {
    return rule_on_family(*family, words);
  }
  for (const auto& [kind, built_in, others] : kNeverReads) {
    if (!among(built_in, name) && !among(others, name)) continue;
    auto ruling = because(kind, name);
    ruling.read_intent =
        among(kDryRunners, name) &&
        parse_options({"n,dry-run v,verbose f,force A u r"}, words).surely("dry-run") != nullptr;
    return ruling;
  }
  return std::nullopt;
}

bool asks_for_help(const std::string& name, Words words) {
  if (words.size() != 1) return false;
  // To ls-remote, -h also means --heads.
  const bool other =
      std::ranges::any_of(kNeverReads, [&](const auto& row) { return among(row.others, name); });
  return words[0] == "--help" || (words[0] == "-h" && !other && name != "ls-remote");
}

}  // namespace

std::optional<Ruling> rule_on_command(Words command) {
  auto ruling = rule_on_arguments(command[0], command.subspan(1));
  if (ruling && asks_for_help(command[0], command.subspan(1))) return Ruling{.rule = "it only asks for help"};
  return ruling;
}

}  // namespace lanekeep::shim
