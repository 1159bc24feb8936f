// The flags that describe a task, shared by `lane run`, `lane brief` and `lane explain`.
#pragma once

#include "lane/cli/command.hpp"
#include "lane/policy/approved.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::cli {

std::vector<Option> task_options();
std::vector<Option> follow_up_options();  // Those of them that `lane resume` takes.

// Takes --allow-net and --purpose into the rules.
Result<> add_network(const Arguments& arguments, broker::Rules& rules);

Option web_tools_option();
// Takes --agent and --allow-web-tools into the policy.
Result<> add_agent(const Arguments& arguments, policy::Policy& policy);

struct AskedTask {
  run::Task task;
  std::optional<policy::PolicyFile> file;  // Not yet checked for approval.
  // Called once the policy is approved, in place of `agents::equip`.
  std::function<Result<>(registry::Registry&, run::Task&)> equip;
};

// The policy file, if one is named, with the flags on top: lists add up, and single values replace.
// A follow-up starts from the `earlier` task instead, and a policy file only mends that. `defaults` lie under
// the file.
Result<AskedTask> task_from(const Arguments& arguments, std::optional<run::Task> earlier = std::nullopt,
                            const std::optional<policy::Policy>& defaults = std::nullopt);

// The policy that --policy names, anchored at the current work tree; an empty one without that flag.
Result<policy::Policy> named_policy(const Arguments& arguments);

// The current work tree's root, or else the current folder.
Result<std::string> policy_base();

}  // namespace lanekeep::cli
