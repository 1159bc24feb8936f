// lane approve
#include "common/host/console.hpp"
#include "common/host/table.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/baseline.hpp"
#include "lane/agents/equip.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/gate/integration.hpp"
#include "lane/record/history.hpp"

namespace lanekeep::cli {
namespace {

using registry::Approval;
using registry::ApprovalClass;
using registry::Decision;

Json approval_json(const Approval& approval) {
  return {{"class", to_text(approval.kind)},
          {"subject", approval.subject},
          {"digest", approval.digest},
          {"content", approval.content},
          {"decision", to_text(approval.decision)},
          {"who", approval.who},
          {"time", approval.time},
          {"consequential", approval.consequential},
          {"rollback", approval.rollback}};
}

// Says what now stands on record.
int print_approval(const Arguments& arguments, const Approval& approval, std::string_view lead_in,
                   const Strings& effects) {
  if (arguments.has("--json")) {
    auto json = approval_json(approval);
    json["grants"] = effects;
    print(to_json_text(json) + '\n');
    return 0;
  }
  const auto* verb = approval.is_given()                  ? "approved "
                     : approval.decision == Decision::kNo ? "refused "
                                                          : "asked about ";
  print(printable(concat(verb, approval.subject, lead_in)) + '\n');
  for (const auto& effect : effects) print("  " + printable(effect) + '\n');
  if (!approval.rollback.empty()) print("  rollback: " + printable(approval.rollback) + '\n');
  return 0;
}

// `other` is a flag that asks for a third decision.
Result<Decision> decision_in(const Arguments& arguments, std::string_view other, Decision others) {
  if (arguments.has("--deny") && arguments.has(other)) return fail("give --deny or ", other, ", not both");
  return arguments.has("--deny") ? Decision::kNo : arguments.has(other) ? others : Decision::kYes;
}

Result<int> approve_policy_file(const Arguments& arguments, ApprovalClass kind) {
  const auto file = TRY(agents::read_for_approval(arguments.get("FILE"), TRY(policy_base())));
  auto registry = TRY(registry::Registry::open());
  const auto wider = TRY(policy::widened_since_approval(registry, file));
  const auto approval = TRY(policy::approve_policy(registry, file, kind, arguments.get("--rollback")));
  if (!wider.empty()) return print_approval(arguments, approval, ", with this difference:", wider);
  return print_approval(arguments, approval,
                        file.grants.empty() ? ", which grants nothing" : ", which lets a lane:", file.grants);
}

// A request that its lane has left behind can only be refused.
Result<Approval> waiting_request(registry::Registry& registry, const std::string& subject,
                                 Decision decision) {
  Strings waiting;
  for (auto& request : TRY(registry::pending_requests(registry))) {
    if (request.subject == subject) return request;
    waiting.push_back(request.subject);
  }
  const auto left = TRY(registry::latest(registry, ApprovalClass::kRuntime, subject));
  if (left && left->decision == Decision::kPending) {
    if (decision == Decision::kNo) return *left;
    return fail("the lane that asked for ", subject, " has ended; close the request with --deny");
  }
  return fail("no request '", subject, "' is waiting",
              waiting.empty() ? "" : "; these are: " + join(waiting, ", "));
}

Result<int> approve_request(const Arguments& arguments) {
  const auto decision = TRY(decision_in(arguments, "--for-lane", Decision::kYesForLane));
  auto registry = TRY(registry::Registry::open());
  auto request = TRY(waiting_request(registry, arguments.get("REQUEST"), decision));
  request.decision = decision;
  request.rollback = arguments.get("--rollback");
  const auto lane = registry.find(request.lane);
  if (request.consequential && request.is_given()) {
    const auto head =
        TRY(evidence::Baseline::load(TRY(registry.find(request.lane)).files().baseline())).head();
    const auto cleared = gate::require_integration(registry, TRY(lane).repository, head);
    if (!cleared)
      return fail(request.subject,
                  " is consequential, and the commit that its lane started from is not cleared: ",
                  cleared.error().message);
  }
  request = TRY(registry::record(registry, request));
  // A running lane logs the answer itself, before it takes effect.
  if (lane && lane->verdict && lane->state != registry::State::kRunning)
    record::mention(registry, lane->name, record::Answer{request}, console::tell);
  return print_approval(arguments, request, ", which lets a lane:", {request.content});
}

Result<int> check_merge(const Arguments& arguments, registry::Registry& registry, const Approval& wanted) {
  const auto given = TRY(registry::latest(registry, wanted.kind, wanted.subject)).value_or(Approval{});
  if (given.is_given() && given.digest == wanted.digest)
    return print_approval(arguments, given, ":", {given.content});
  const auto why = given.is_given() ? concat("the approval of ", wanted.subject, " has lapsed: it was for ",
                                             gate::abbreviated(given.digest))
                                    : concat(wanted.subject, " is not approved");
  print((arguments.has("--json")
             ? to_json_text({{"subject", wanted.subject}, {"decision", given.is_given() ? "lapsed" : "no"}})
             : printable(why)) +
        '\n');
  return 1;
}

Result<int> approve_merge(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto [repository, name, commit] = TRY(gate::find_revision(registry, arguments.get("REVISION")));
  Approval merge{.kind = ApprovalClass::kMerge,
                 .subject = concat(name, " in ", repository),
                 .digest = commit,
                 .decision = TRY(decision_in(arguments, "--check", Decision::kPending))};
  if (arguments.has("--check")) return check_merge(arguments, registry, merge);
  const auto cleared = gate::require_integration(registry, repository, commit);
  if (merge.is_given()) TRY(cleared);
  const auto clearance = cleared.value_or(gate::Clearance{});
  merge.content = concat("merge and push ", commit,
                         clearance.lanes.empty() ? "" : ", with " + join(clearance.lanes, ", "));
  if (merge.is_given()) merge.rollback = clearance.rollback;
  merge = TRY(registry::record(registry, merge));
  for (const auto& lane : clearance.lanes)
    record::mention(registry, lane, record::Answer{merge}, console::tell);
  return print_approval(arguments, merge, ":", {merge.content});
}

Result<int> approve_correction(const Arguments& arguments) {
  const auto decision = TRY(decision_in(arguments, "--ask", Decision::kPending));
  auto registry = TRY(registry::Registry::open());
  const auto path = arguments.get("FILE");
  const auto before =
      TRY(registry::latest(registry, ApprovalClass::kCorrection, resolve_path(path).value_or(path)));
  // A finding can be refused although its file is gone.
  auto finding =
      decision == Decision::kNo && before && !path_exists(path) ? *before : TRY(policy::read_finding(path));
  finding.decision = decision;
  if (before) finding.lane = before->lane;
  if (arguments.has("--about")) finding.lane = TRY(registry.find(arguments.get("--about"))).name;
  finding = TRY(registry::record(registry, finding));
  if (decision != Decision::kPending && TRY(registry.has(finding.lane)))
    record::mention(registry, finding.lane, record::Answer{finding}, console::tell);
  return print_approval(arguments, finding, ", which finds:", split(finding.content, '\n'));
}

Result<int> list_approvals(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto approvals =
      TRY(arguments.has("LANE") ? record::approvals_of(registry, TRY(registry.find(arguments.get("LANE"))))
                                : registry::all_latest(registry));
  auto json = Json::array();
  std::vector<Strings> rows{{"CLASS", "DECISION", "WHO", "WHEN", "DIGEST", "SUBJECT"}};
  for (const auto& approval : approvals) {
    json.push_back(approval_json(approval));
    rows.push_back({concat(to_text(approval.kind)), concat(to_text(approval.decision)), approval.who,
                    approval.time, gate::abbreviated(approval.digest), approval.subject});
  }
  print(arguments.has("--json") ? to_json_text(json, 2) + '\n' : format_table(rows));
  return 0;
}

}  // namespace

std::vector<Command> approve_commands() {
  const Option policy_file{"FILE", "", "The policy", Count::kRequired};
  const Option rollback{"--rollback", "TEXT", "How it would be undone; needed for what is consequential"};
  const Option deny{"--deny", "", "Refuse it"};
  return {
      {.name = "approve plan",
       .summary = "Approve what a policy file grants, until the file changes",
       .example = "lane approve plan lane.jsonc",
       .options = {policy_file, rollback, kJsonFlag},
       .run =
           [](const Arguments& arguments) { return approve_policy_file(arguments, ApprovalClass::kPlan); }},
      {.name = "approve scope-change",
       .summary = "Approve a policy that now allows more than when you approved it",
       .example = "lane approve scope-change lane.jsonc",
       .options = {policy_file, rollback, kJsonFlag},
       .run =
           [](const Arguments& arguments) {
             return approve_policy_file(arguments, ApprovalClass::kScopeChange);
           }},
      {.name = "approve runtime",
       .summary = "Answer a running lane's request to use a key",
       .example = "lane approve runtime fix-parser:1",
       .options = {{"REQUEST", "", "As `lane run` and `lane show` name it", Count::kRequired},
                   {"--for-lane", "", "Allow it until the lane ends, not just once"},
                   rollback,
                   deny,
                   kJsonFlag},
       .run = approve_request},
      {.name = "approve merge",
       .summary = "Approve merging and pushing a commit that has passed the integration gate",
       .example = "lane approve merge release",
       .options = {{"REVISION", "", "A branch or a commit", Count::kRequired},
                   {"--check", "", "Approve nothing, and exit 0 only if the approval still stands"},
                   deny,
                   kJsonFlag},
       .run = approve_merge},
      {.name = "approve correction",
       .summary = "Approve a finding, so that `lane run --finding` can give it to an agent",
       .example = "lane approve correction finding.md --about fix-parser",
       .options = {{"FILE", "", "The finding, as text", Count::kRequired},
                   {"--about", "LANE", "The lane in whose work it was found"},
                   {"--ask", "", "Leave it pending, which holds that lane's commit"},
                   deny,
                   kJsonFlag},
       .run = approve_correction},
      {.name = "approve list",
       .summary = "List a lane's approvals, or the latest on every subject",
       .example = "lane approve list fix-parser",
       .options = {{"LANE", "", "A lane's name, or `last`", Count::kOptional, {"last"}}, kJsonFlag},
       .run = list_approvals}};
}

}  // namespace lanekeep::cli
