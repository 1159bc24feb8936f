#include "vmctl/run/follow_up.hpp"

#include <set>

#include "common/wire/json.hpp"
#include "evidence/baseline.hpp"
#include "vmctl/base/console.hpp"
#include "vmctl/base/question.hpp"
#include "vmctl/record/record.hpp"
#include "vmctl/run/stored_task.hpp"
#include "vmctl/transfer/path_rules.hpp"

namespace lanekeep::run {
namespace {

// The work tree is shared with the operator, who may have used it since the last run.
Result<> check_tree_since(const registry::Registry& registry, const registry::Lane& lane) {
  const auto baseline = TRY(evidence::Baseline::load(registry.folder_of(lane.name) + "/baseline"));
  const auto findings = TRY(baseline.compare({.other_lanes = true}));
  if (!findings.git_reasons.empty()) {
    return fail("git has moved since ", lane.name, " began (", findings.git_reasons.front(),
                "); add --new-baseline to judge only what changes from now on");
  }
  if (!lane.verdict) return {};
  std::set<std::string> known;
  for (const auto& change : TRY(record::read_manifest(lane)).value("changes", Json::array())) {
    known.insert(change.value("path", ""));
  }
  Strings since;
  for (const auto& change : findings.changes) {
    if (!known.contains(change.path)) since.push_back(change.path);
  }
  if (!since.empty()) {
    console::say("changed since the last run, and judged as the lane's: " + transfer::some_of(since),
                 console::Tone::kWarning);
  }
  return {};
}

}  // namespace

Result<FollowUp> find_follow_up(const std::string& name, BaselineChoice wanted) {
  auto registry = TRY(registry::Registry::open());
  FollowUp earlier{.lane = TRY(registry.find(name)), .baseline = wanted};
  const auto& lane = earlier.lane;
  if (lane.state == registry::State::kRunning) {
    return fail(lane.name, " is running; wait for it, or run `lane stop ", lane.name, '`');
  }
  earlier.task = TRY(stored_task(registry, lane));
  policy::copy_network(earlier.task.policy, earlier.lapsed);
  policy::copy_network({}, earlier.task.policy);
  if (lane.place != registry::Place::kVm) {  // Its setup does not run again.
    earlier.lapsed.setup_broker = {};
    earlier.lapsed.setup_registries = {};
  }

  if (lane.state == registry::State::kCompleted) {
    earlier.baseline = BaselineChoice::kNew;
  } else if (lane.place == registry::Place::kVm && wanted == BaselineChoice::kNew) {
    return fail("a new baseline would lose the changes that ", lane.name, " holds; run `lane apply ",
                lane.name, "` first");
  } else if (lane.place != registry::Place::kVm && wanted == BaselineChoice::kKeep) {
    TRY(check_tree_since(registry, lane));
  }
  return earlier;
}

Result<> offer_network_again(const FollowUp& earlier, Task& task) {
  policy::Policy now;
  policy::copy_network(task.policy, now);
  const auto grants = policy::grants(earlier.lapsed, task.repository.worktree);
  if (grants.empty() || !policy::grants(now, task.repository.worktree).empty()) return {};
  console::say("its network and keys ended with the last run, which could:", console::Tone::kWarning);
  for (const auto& grant : grants) console::detail(grant);
  if (!question::can_ask()) {
    console::detail("to have them again, repeat --allow-net, --allow-registry, --agent or --policy");
  } else if (TRY(question::confirm("Allow them again?"))) {
    policy::copy_network(earlier.lapsed, task.policy);
  }
  return {};
}

}  // namespace lanekeep::run
