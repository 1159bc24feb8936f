#include "lane/run/brief.hpp"

#include "common/sys/units.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {
namespace {

std::string as_code(const Strings& items) { return concat('`', join(items, "`, `"), '`'); }

std::string file_rules(const Task& task) {
  if (task.kind == evidence::LaneKind::kReadReview)
    return "- This is a review: read the repository, and change nothing in it.\n";
  if (task.policy.own == Strings{"**"}) return "- You may change any file in the repository.\n";
  return concat(
      "- Change only these paths, from the repository's root: ", as_code(task.policy.own),
      ". A change to any other file that git does not ignore fails the task, lockfiles and generated files "
      "included. If you need one, stop and say which.\n");
}

std::string network_rules(const broker::Rules& rules) {
  std::string text =
      rules.network.empty() ? "- There is no network.\n" : "- The network is closed, except for these:\n";
  const auto only = [](const Strings& requests) {
    return requests.empty() ? "" : concat(" (only ", as_code(requests), ')');
  };
  for (const auto& one : rules.network)
    text += concat("  - `", one.to, "`: ", one.purpose, only(one.requests), '\n');
  text +=
      "- If the task needs a destination that is denied or does not resolve, name it and ask the operator, "
      "who can allow it while you run. Do not look for a way round.\n";
  text += "- There are no credentials here. Do not look for any.\n";
  for (const auto& secret : rules.secrets) {
    if (!secret.upstream.empty()) {
      text += concat("  - `", secret.name, "` holds a placeholder, which works at the URL in `",
                     secret.url_env, '`', only(secret.requests), ".\n");
    }
    for (const auto& command : secret.commands) {
      text += concat("  - `lane-exec ", command, "` runs outside with a key, once the operator approves.\n");
    }
  }
  return text;
}

}  // namespace

std::string brief_for(const Task& task) {
  const auto& policy = task.policy;
  std::string text;
  if (!policy.brief.empty()) text += concat("# Task\n\n", trim(policy.brief), "\n\n");
  text +=
      "# Rules\n\nYou are working in a lane. These rules are enforced, so do not retry what is refused.\n\n";
  text += file_rules(task);
  text += task.private_git ? "- Git is yours: commit, branch, stash and rebase as you like, but do not push. "
                             "What counts is the "
                             "files as you leave them, and the commits that lead to `HEAD`.\n"
                           : "- Git is read-only: `status`, `diff`, `log`, `show` and their like work. Do "
                             "not add, commit, stash, "
                             "check out, reset or push; trying fails the task. Leave your changes in the "
                             "work tree: the operator "
                             "commits.\n";
  if (const auto traits = workspace::traits_of(task.place); traits.is_copy && !traits.starts_afresh) {
    text +=
        "- This is a copy of the operator's work tree. A large ignored folder, such as `node_modules`, can "
        "be "
        "emptied but not itself removed.\n";
  }
  text +=
      "- `$HOME` and `$TMPDIR` are private scratch space. Git repositories that you make there work fully.\n";
  text += network_rules(policy.broker);
  if (!policy.agent.empty()) {
    text += policy.web_tools ? "- Your model's own web search and fetch are allowed.\n"
                             : "- Your model's own web search and fetch are off.\n";
  }
  if (policy.containers) {
    text +=
        "- `docker` and `docker compose` work, under these same rules. A container that writes to the "
        "repository should run as its root, which is you.\n";
  }
  if (!policy.tests.empty()) text += concat("- Your work must pass: ", as_code(policy.tests), ".\n");
  if (const auto time = policy.boundary.limits.time; time.count() > 0) {
    text += concat("- You are stopped after ", format_duration(time), ".\n");
  }
  return text;
}

}  // namespace lanekeep::run
