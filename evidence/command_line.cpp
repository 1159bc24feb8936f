#include "evidence/command_line.hpp"

#include "common/sys/arguments.hpp"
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

Result<> read_check(const usage::Arguments& arguments, Request& request) {
  const auto& operands = arguments.operands;
  if (operands.size() < 2)
    return fail("check needs WORKTREE, then write or read_review; see lane-evidence --help");
  if (operands[1] != "write" && operands[1] != "read_review") {
    return fail("a lane is write or read_review, not '", operands[1], "'; the owned globs come after that");
  }
  request.worktree = operands[0];
  request.terms = {operands[1] == "write" ? LaneKind::kWrite : LaneKind::kReadReview,
                   TRY(normalised(operands.begin() + 2, operands.end())), arguments.has("--strict-log")};
  request.before = arguments.get("--before");
  request.guard_log = arguments.get("--git-guard-log");
  const auto state = arguments.get("--before-state");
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

  const auto arguments = TRY(
      usage::parse(described.program, *form, usage::Style::kStrict, Strings(words.begin() + 1, words.end())));
  Request request{
      .action = form->name == "check"      ? Action::kCheck
                : form->name == "snapshot" ? Action::kSnapshot
                                           : Action::kOverlap,
      .json = arguments.has("--json"),
      .options = {arguments.has("--ignored"), arguments.has("--rehash"), arguments.has("--other-lanes")}};
  const auto& operands = arguments.operands;
  if (request.action == Action::kCheck) {
    TRY(read_check(arguments, request));
  } else if (request.action == Action::kSnapshot) {
    if (operands.size() != 1)
      return fail("snapshot takes one WORKTREE, as in: lane-evidence snapshot . > ../before.json");
    request.worktree = operands[0];
  } else {
    const auto before_with = arguments.has("--with") ? arguments.operands_before.at("--with") : 0;
    if (before_with == 0 || before_with == operands.size()) {
      return fail("overlap needs globs on both sides, as in: lane-evidence overlap 'src/**' --with '*.ts'");
    }
    const auto with = operands.begin() + static_cast<std::ptrdiff_t>(before_with);
    request.globs = TRY(normalised(operands.begin(), with));
    request.with = TRY(normalised(with, operands.end()));
  }
  return request;
}

}  // namespace lanekeep::evidence
