// lane approve
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "vmctl/cli/lane_commands.hpp"
#include "vmctl/cli/task_options.hpp"
#include "vmctl/registry/approvals.hpp"

namespace lanekeep::cli {
namespace {

using registry::ApprovalClass;
using registry::Decision;

// Says what now stands on record for the subject.
Result<int> print_approval(const Arguments& arguments, registry::Registry& registry, ApprovalClass kind,
                           const std::string& subject, const Strings& effects) {
  const auto approval = TRY(registry::latest(registry, kind, subject)).value_or(registry::Approval{});
  if (arguments.has("--json")) {
    print(to_json_text({{"class", to_text(kind)},
                        {"subject", subject},
                        {"digest", approval.digest},
                        {"decision", to_text(approval.decision)},
                        {"who", approval.who},
                        {"time", approval.time},
                        {"grants", effects}}) +
          '\n');
    return 0;
  }
  print(printable(concat(approval.decision == Decision::kNo ? "refused " : "approved ", subject,
                         effects.empty() ? ", which grants nothing" : ", which lets a lane:")) +
        '\n');
  for (const auto& effect : effects) print("  " + printable(effect) + '\n');
  return 0;
}

Result<int> approve_plan_file(const Arguments& arguments) {
  const auto file = TRY(policy::read_policy_file(arguments.get("FILE"), TRY(policy_base())));
  auto registry = TRY(registry::Registry::open());
  TRY(policy::approve_plan(registry, file));
  return print_approval(arguments, registry, ApprovalClass::kPlan, file.path, file.grants);
}

Result<int> approve_request(const Arguments& arguments) {
  if (arguments.has("--deny") && arguments.has("--for-lane"))
    return fail("give --deny or --for-lane, not both");
  auto registry = TRY(registry::Registry::open());
  const auto subject = arguments.get("REQUEST");
  Strings waiting;
  for (auto& request : TRY(registry::pending_requests(registry))) {
    waiting.push_back(request.subject);
    if (request.subject != subject) continue;
    request.decision = arguments.has("--deny")       ? Decision::kNo
                       : arguments.has("--for-lane") ? Decision::kYesForLane
                                                     : Decision::kYes;
    TRY(registry::record(registry, request));
    return print_approval(arguments, registry, ApprovalClass::kRuntime, subject, {request.content});
  }
  return fail("no request '", subject, "' is waiting",
              waiting.empty() ? "" : "; these are: " + join(waiting, ", "));
}

}  // namespace

std::vector<Command> approve_commands() {
  return {{.name = "approve plan",
           .summary = "Approve what a policy file grants, until the file changes",
           .example = "lane approve plan lane.jsonc",
           .options = {{"FILE", "", "The policy", Count::kRequired}, kJsonFlag},
           .run = approve_plan_file},
          {.name = "approve runtime",
           .summary = "Answer a running lane's request to use a key",
           .example = "lane approve runtime fix-parser:1",
           .options = {{"REQUEST", "", "As `lane run` and `lane show` name it", Count::kRequired},
                       {"--for-lane", "", "Allow it until the lane ends, not just once"},
                       {"--deny", "", "Refuse it"},
                       kJsonFlag},
           .run = approve_request}};
}

}  // namespace lanekeep::cli
