#include "evidence/command_line.hpp"

#include <algorithm>
#include <map>

#include "common/wire/json.hpp"

namespace lanekeep::evidence {

usage::Manual manual() {
  using usage::Count;
  const usage::Option worktree{"WORKTREE", "", "The root of a git work tree", Count::kRequired};
  const usage::Option ignored{"--ignored", "", "Enter wholly ignored folders too"};
  return {
      .program = "lane-evidence",
      .summary = "Judge what a lane did to a git work tree, trusting nothing that the lane says",
      .description =
          {"Take a snapshot before the work, and keep it out of the lane's reach. `check` then passes only "
           "if "
           "git is as it was, and every changed path is owned.",
           "Globs are anchored at the repository's root. `*`, `?` and `[...]` stay within a name, `**` "
           "crosses folders, and a plain folder name owns all below it."},
      .forms = {{.name = "check",
                 .summary = "Give the verdict on a work tree",
                 .example = "lane-evidence snapshot . > ../before.json\n"
                            "my-agent \"fix the parser\"\n"
                            "lane-evidence check --before ../before.json . write 'src/parser/**'",
                 .options = {worktree,
                             {"KIND",
                              "",
                              "write, or read_review for a lane that owns nothing",
                              Count::kRequired,
                              {"write", "read_review"}},
                             {"OWNED_GLOB", "", "A path that the lane may change", Count::kMany},
                             {"--before", "FILE",
                              "The snapshot from before the lane; keep it out of the lane's reach"},
                             {"--before-state", "JSON",
                              R"(Without a snapshot, where HEAD was: {"head":"ID","ref":"refs/heads/main"})"},
                             {"--git-guard-log", "PATH", "The git shim's log of refusals"},
                             {"--strict-log", "", "Any line in that log fails the lane, a refused read too"},
                             ignored,
                             {"--rehash", "", "Read every file, whatever its stat data says"},
                             {"--other-lanes", "",
                              "Linked work trees that come or go meanwhile are not this lane's doing"},
                             {"--json", "", "Print the verdict and the changes as JSON"}}},
                {.name = "snapshot",
                 .summary = "Print the state of a work tree, for `check --before`",
                 .example = "lane-evidence snapshot . > ../before.json",
                 .options = {worktree, ignored, {"--json", "", "Print an error as JSON too"}}},
                {.name = "overlap",
                 .summary = "Say whether two sets of globs can own the same path",
                 .example = "lane-evidence overlap 'src/**' --with docs '*.md'",
                 .options = {{"GLOB", "", "An owned path", Count::kMany},
                             {"--with", "", "Ends the first set, and starts the second"},
                             {"--json", "", "Print JSON"}},
                 .operands = "GLOB... --with GLOB..."}},
      .exit_status = {{"0", "Pass; for overlap, disjoint"},
                      {"1", "Ownership violation; for overlap, overlapping"},
                      {"2", "A write lane changed nothing"},
                      {"3", "Git boundary violation"},
                      {"4", "Error: nothing could be established"}}};
}

namespace {

// Each that takes a value ends in "=".
Strings flags_of(const usage::Form& form) {
  Strings flags;
  for (const auto& option : form.options) {
    if (!option.is_operand()) flags.push_back(option.name + (option.value.empty() ? "" : "="));
  }
  return flags;
}

struct SortedWords {
  std::map<std::string, std::string> options;
  Strings operands;
  std::size_t before_with = 0;  // How many operands came before --with.
};

Result<SortedWords> sort_words(const Strings& words, const Strings& known) {
  SortedWords sorted;
  const auto knows = [&](const std::string& name) {
    return std::find(known.begin(), known.end(), name) != known.end();
  };
  bool options_ended = false;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto& word = words[i];
    const auto name = word.substr(0, word.find('='));
    if (options_ended || !word.starts_with('-')) {
      sorted.operands.push_back(word);
    } else if (word == "--") {
      options_ended = true;
    } else if (knows(name + "=")) {
      const auto value = name != word ? word.substr(name.size() + 1) : ++i < words.size() ? words[i] : "";
      if (value.empty()) return fail(name, " needs a value; see lane-evidence --help");
      if (!sorted.options.emplace(name, value).second) return fail(name, " is given twice; give it once");
    } else if (knows(word)) {
      if (sorted.options.emplace(word, "").second && word == "--with")
        sorted.before_with = sorted.operands.size();
    } else {
      const auto meant = nearest(name, known);
      return fail(
          words[0], " has no option ", word, "; ",
          meant ? "did you mean " + meant->substr(0, meant->find('=')) + "?" : "see lane-evidence --help");
    }
  }
  return sorted;
}

Result<Strings> normalised(Strings::const_iterator first, Strings::const_iterator last) {
  Strings globs;
  for (; first != last; ++first) globs.push_back(TRY(normalise_glob(*first)));
  return globs;
}

Result<ExpectedHead> parse_before_state(const std::string& text) {
  const auto json = parse_json(text).value_or(Json());
  const auto field = [&](const char* name) -> std::optional<std::string> {
    if (!json.contains(name) || !(json[name].is_string() || json[name].is_null())) return std::nullopt;
    return json[name].is_null() ? "" : std::string(trim(json[name].get_ref<const std::string&>()));
  };
  const auto id = to_lower(field("head").value_or("?"));
  const auto ref = field("ref");
  if (id.find_first_not_of("0123456789abcdef") != std::string::npos || (!id.empty() && id.size() < 7) ||
      !ref) {
    return fail(
        R"(--before-state takes {"head":"COMMIT ID","ref":"refs/heads/NAME"}, with null for either if there was none)");
  }
  return ExpectedHead{id, *ref == "HEAD" ? "" : *ref};
}

Result<> read_check(SortedWords& sorted, Request& request) {
  const auto& operands = sorted.operands;
  if (operands.size() < 2)
    return fail("check needs WORKTREE, then write or read_review; see lane-evidence --help");
  if (operands[1] != "write" && operands[1] != "read_review") {
    return fail("a lane is write or read_review, not '", operands[1], "'; the owned globs come after that");
  }
  request.worktree = operands[0];
  request.terms = {operands[1] == "write" ? LaneKind::kWrite : LaneKind::kReadReview,
                   TRY(normalised(operands.begin() + 2, operands.end())),
                   sorted.options.contains("--strict-log")};
  request.before = sorted.options["--before"];
  request.guard_log = sorted.options["--git-guard-log"];
  const auto state = sorted.options["--before-state"];
  if (state.empty()) return {};
  if (!request.before.empty())
    return fail("--before already holds what --before-state gives; leave out --before-state");
  request.before_state = TRY(parse_before_state(state));
  return {};
}

}  // namespace

Result<Request> parse_request(const Strings& words) {
  using Action = Request::Action;
  if (words.empty()) return fail("give snapshot, check or overlap; see lane-evidence --help");
  if (auto text = usage::answer(words, manual)) return Request{.text = std::move(*text)};
  const auto described = manual();
  // Nowhere else, or a file called --help among a script's globs would make a check exit 0.
  if (words.size() <= 2 && (words.back() == "--help" || words.back() == "-h" || words[0] == "help")) {
    const auto& topic = words[0] == "help" ? words.back() : words[0];
    return Request{.text = usage::help(described, described.find(topic) != nullptr ? topic : "")};
  }
  const auto* form = described.find(words[0]);
  if (form == nullptr)
    return fail("'", words[0], "' is not snapshot, check or overlap; see lane-evidence --help");

  auto sorted = TRY(sort_words(words, flags_of(*form)));
  const auto given = [&](const char* name) { return sorted.options.contains(name); };
  Request request{.action = form->name == "check"      ? Action::kCheck
                            : form->name == "snapshot" ? Action::kSnapshot
                                                       : Action::kOverlap,
                  .json = given("--json"),
                  .options = {given("--ignored"), given("--rehash"), given("--other-lanes")}};
  const auto& operands = sorted.operands;
  if (request.action == Action::kCheck) {
    TRY(read_check(sorted, request));
  } else if (request.action == Action::kSnapshot) {
    if (operands.size() != 1)
      return fail("snapshot takes one WORKTREE, as in: lane-evidence snapshot . > ../before.json");
    request.worktree = operands[0];
  } else {
    if (sorted.before_with == 0 || sorted.before_with == operands.size()) {
      return fail("overlap needs globs on both sides, as in: lane-evidence overlap 'src/**' --with '*.ts'");
    }
    request.globs = TRY(normalised(operands.begin(), operands.begin() + sorted.before_with));
    request.with = TRY(normalised(operands.begin() + sorted.before_with, operands.end()));
  }
  return request;
}

}  // namespace lanekeep::evidence
