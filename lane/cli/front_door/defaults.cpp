#include "lane/cli/front_door/defaults.hpp"

#include <sys/stat.h>

#include "broker/lane_reach.hpp"
#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/policy/approved.hpp"

namespace lanekeep::cli {

Result<policy::Policy> personal_defaults(const std::string& worktree) {
  const auto moved = variable("XDG_CONFIG_HOME");
  const auto path =
      concat(moved.starts_with('/') ? moved : variable("HOME") + "/.config", "/lanekeep/config.jsonc");
  if (!path_exists(path)) return policy::Policy{};
  const auto file = TRY(policy::read_policy_file(path, worktree));
  // Where it lies in this very work tree, it is one more file that a lane may have written.
  if (broker::LaneReach({.worktree = worktree}).touches(path)) {
    auto registry = TRY(registry::Registry::open());
    TRY(policy::require_approval(registry, file));
  }
  return file.policy;
}

Result<std::optional<std::string>> offer_repository_policy(registry::Registry& registry,
                                                           const std::string& worktree) {
  using registry::ApprovalClass;
  auto path = worktree + "/lane.jsonc";
  // A repository could make it a link to any file, or a pipe.
  if (struct stat status{}; ::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  const auto file = TRY(policy::read_policy_file(path, worktree));
  if (TRY(policy::is_approved(registry, file))) return path;

  const auto declined = concat(registry.state_folder(), "/declined/", sha256_of(path + file.digest));
  if (path_exists(declined)) return std::nullopt;
  const auto wider = TRY(policy::widened_since_approval(registry, file));
  const auto kind = wider.empty() ? ApprovalClass::kPlan : ApprovalClass::kScopeChange;
  if (!question::can_ask() || file.policy.consequential) {
    console::say(concat("lane.jsonc is not used, since you have not approved it as it is; read it, then run "
                        "`lane approve ",
                        to_text(kind), ' ', shell_quote(path), '`'),
                 Tone::kWarning);
    return std::nullopt;
  }

  console::say("this repository has a lane.jsonc:");
  const auto settings = TRY(parse_json(to_text(file.policy)));
  for (const auto& setting : settings.items()) {
    if (setting.key() != "version")
      console::detail(concat(setting.key(), ": ", to_json_text(setting.value())));
  }
  for (const auto& grant : file.grants) console::detail("it lets a lane " + grant, Tone::kWarning);
  for (const auto& line : wider) console::detail("since you last approved it: " + line, Tone::kWarning);
  if (TRY(question::confirm("Use it?"))) {
    TRY(policy::approve_policy(registry, file, kind, ""));
    return path;
  }
  TRY(make_folders(declined));
  return std::nullopt;
}

}  // namespace lanekeep::cli
