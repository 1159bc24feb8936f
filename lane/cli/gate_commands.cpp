// lane gate, lane commit
#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/from_root.hpp"
#include "lane/cli/verify_command.hpp"
#include "lane/gate/attestation.hpp"
#include "lane/gate/commit_gate.hpp"
#include "lane/gate/integration.hpp"
#include "lane/proof/notes.hpp"

namespace lanekeep::cli {
namespace {

constexpr int kGateClosed = 1;

// From the repository's root, as the checklist prints them and as --own takes them.
Strings rooted_paths(const Arguments& arguments, std::string_view flag, const registry::Lane& lane) {
  Strings paths;
  for (const auto& typed : arguments.all(flag)) {
    auto names = split(is_within(typed, lane.worktree) ? typed.substr(lane.worktree.size()) : typed, '/');
    std::erase(names, ".");
    paths.push_back(join(names, "/"));
  }
  return paths;
}

Result<gate::Candidate> run_commit_gate(const Arguments& arguments, registry::Registry& registry,
                                        gate::Testing testing) {
  const auto lane = TRY(registry.find(lane_named(arguments)));
  for (const auto* flag : {"--accept", "--allow-file"})
    TRY(confirm_meant_from_root(arguments, flag, Typed::kPaths, lane.repository));
  const std::string reason(trim(arguments.get("--accept-test-changes")));
  if (arguments.has("--accept-test-changes") && reason.empty())
    return fail(
        "--accept-test-changes needs a reason, for the record; say why the old tests no longer apply");
  TRY(interruption::watch());
  const gate::Statements statements{arguments.has("--brief-met"), rooted_paths(arguments, "--accept", lane),
                                    rooted_paths(arguments, "--allow-file", lane),
                                    arguments.has("--keep-commits"), reason};
  return gate::check_for_commit(registry, lane, statements, testing);
}

int print_checklist(const Arguments& arguments, const gate::Checklist& checklist, Json facts,
                    const std::string& last_line) {
  facts["passed"] = checklist.passed();
  facts["checks"] = record::encode_rows(rows_of(checklist));
  print(arguments.has("--json") ? to_json_text(facts, 2) + '\n'
                                : concat(to_text(checklist), printable(last_line), '\n'));
  return checklist.passed() ? 0 : kGateClosed;
}

Result<int> gate_commit(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto candidate = TRY(run_commit_gate(arguments, registry, gate::Testing::kWheneverPossible));
  const auto& name = candidate.lane.name;
  return print_checklist(arguments, candidate.checklist, {{"gate", "commit"}, {"lane", name}},
                         candidate.checklist.passed() ? concat("PASS: ", name, " may be committed")
                                                      : concat("FAIL: ", name, " may not be committed"));
}

int print_earlier_commit(const Arguments& arguments, const registry::Lane& lane,
                         const gate::MadeCommit& made) {
  const Json facts{{"gate", "commit"},
                   {"lane", lane.name},
                   {"commit", made.commit.commit},
                   {"ref", made.commit.ref},
                   {"skipped_hooks", Json::array()},
                   {"repeated", true},
                   {"attested", arguments.has("--attest")},
                   {"passed", true},
                   {"checks", record::encode_rows(made.checks)}};
  print((arguments.has("--json") ? to_json_text(facts, 2)
                                 : printable(concat(lane.name, " is already ", lane.note))) +
        '\n');
  return 0;
}

Result<int> commit_lane(const Arguments& arguments) {
  const auto message = join(arguments.all("-m"), "\n\n");
  if (trim(message).empty() && !arguments.has("--keep-commits"))
    return fail("the commit needs a message; give it with -m TEXT");
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(lane_named(arguments)));
  // Before the gate, so that a wrong key costs no run of the tests.
  std::optional<proof::PrivateKey> key;
  if (arguments.has("--attest")) key = TRY(gate::key_for_attesting(lane, arguments.get("--attest")));
  if (const auto made = TRY(gate::same_commit_before(lane, message))) {
    if (key) TRY(gate::check_attested(lane, *key, made->commit.commit));
    return print_earlier_commit(arguments, lane, *made);
  }
  const auto candidate = TRY(run_commit_gate(arguments, registry, gate::Testing::kOnlyIfAllElseHolds));
  Json facts{{"gate", "commit"}, {"lane", candidate.lane.name}, {"commit", nullptr}};
  if (!candidate.git || !candidate.checklist.passed())
    return print_checklist(arguments, candidate.checklist, facts, "FAIL: nothing was committed");
  const auto hooks = TRY(gate::hooks_of_a_commit(*candidate.git));
  const auto id = TRY(gate::commit(registry, candidate, message, [&](const Strings& commits) {
    return key ? gate::attest(registry, candidate, *key, commits) : Result<>();
  }));
  if (key) console::say(concat("signed; to share the proof, run `git push origin ", proof::kNotesRef, '`'));
  facts["commit"] = id;
  facts["ref"] = candidate.target.ref;
  facts["skipped_hooks"] = Json::array();
  facts["repeated"] = false;
  facts["attested"] = key.has_value();
  for (const auto& [event, source] : hooks) {
    facts["skipped_hooks"].push_back({{"event", event}, {"source", source}});
    console::say(
        concat("skipped your ", event, " hook (", source, "), since a hook may run what the lane wrote"),
        Tone::kWarning);
  }
  return print_checklist(
      arguments, candidate.checklist, facts,
      concat("committed ", candidate.lane.name, " as ",
             candidate.steps.size() > 1 ? count_of(candidate.steps.size(), "commit") + " up to " : "",
             gate::abbreviated(id), " on ", candidate.target.ref));
}

Result<int> gate_integration(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  gate::Proposal proposal{.candidate = arguments.get("--candidate", "HEAD"),
                          .tests = arguments.all("--test"),
                          .docs_not_needed = arguments.get("--docs-not-needed"),
                          .rollback = arguments.get("--rollback"),
                          .verification = arguments.get("--verification"),
                          .shadow = arguments.has("--shadow")};
  for (const auto& name : arguments.all("LANE")) proposal.lanes.push_back(TRY(registry.find(name)));
  TRY(interruption::watch());
  const auto [candidate, checklist] = TRY(gate::check_integration(registry, proposal));
  return print_checklist(
      arguments, checklist, {{"gate", "integration"}, {"commit", candidate.commit}},
      checklist.passed()
          ? concat("PASS: `lane approve merge ", shell_quote(proposal.candidate), "` can now be given")
          : concat("FAIL: ", gate::abbreviated(candidate.commit), " may not be merged"));
}

}  // namespace

std::vector<Command> gate_commands() {
  const std::vector<Option> statements{
      kLaneOperand,
      {"--brief-met", "", "State that the lane did what its brief asked"},
      {"--accept", "PATH", "Take in this file's edits from before the lane; from the repository's root",
       Count::kMany},
      {"--allow-file", "PATH", "State that this file is harmless, although it looks prohibited",
       Count::kMany},
      {"--accept-test-changes", "REASON", "Say why the tests from before the lane need not pass any more"},
      {"--keep-commits", "", "Rebuild the commits that it made with private git, on the branch lane/NAME"},
      kJsonFlag};
  auto with_message = statements;
  with_message.push_back({"-m", "TEXT", "The commit's message; each is a paragraph", Count::kMany});
  with_message.push_back({"--attest", "FILE", "Sign a proof of each commit with this private key, in PEM"});
  return {{.name = "gate commit",
           .summary = "Check whether a lane's work may be committed",
           .example = "lane gate commit fix-parser --brief-met",
           .options = statements,
           .run = gate_commit},
          {.name = "commit",
           .summary = "Check and test a lane's work, then commit exactly what was checked",
           .example = "lane commit fix-parser --brief-met -m 'Accept empty input'",
           .options = with_message,
           .run = commit_lane},
          verify_command(),
          {.name = "gate integration",
           .summary = "Check whether a commit that brings lanes together may be merged",
           .example = "lane gate integration parser lexer --candidate release --verification review.txt",
           .options = {{"LANE", "", "The lanes whose commits it must hold", Count::kMany},
                       {"--candidate", "REVISION", "The commit to check (default: HEAD)"},
                       {"--test", "COMMAND", "Run this test too", Count::kMany},
                       {"--docs-not-needed", "REASON", "Say why no docs have changed"},
                       {"--rollback", "TEXT", "Say how the merge would be undone"},
                       {"--verification", "FILE", "An independent check's record, which names the commit"},
                       {"--shadow", "", "Only report a missing verification record"},
                       kJsonFlag},
           .run = gate_integration}};
}

}  // namespace lanekeep::cli
