#include "lane/machine/remote_plan.hpp"

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::machine {

void fit_for_another_machine(wire::Plan& plan, const std::string& worktree, Environment base,
                             const Strings& machines_own) {
  if (!is_within(plan.folder, plan.worktree)) plan.folder = plan.worktree;
  move_worktree(plan, worktree);
  // Hidden paths never reach the machine, and what the lane writes at them never comes back.
  plan.boundary.hide.clear();
  plan.hand_over_listeners = plan.hand_over_terminal = false;

  for (const auto& [name, value] : plan.environment) {
    const bool is_free = !base.contains(name) && std::ranges::count(machines_own, name) == 0;
    const auto keeps_it = [&, &variable = name](const std::string& kept) {
      return kept == variable || (is_free && git::fits(kept, variable));
    };
    if (name == "TERM" || std::ranges::any_of(plan.environment_rules.keep, keeps_it)) base[name] = value;
  }
  plan.environment = std::move(base);
}

std::chrono::milliseconds time_left(std::chrono::milliseconds asked, std::chrono::milliseconds whole,
                                    std::chrono::milliseconds used) {
  const auto left = whole - std::chrono::floor<std::chrono::minutes>(used);
  return std::max(asked.count() != 0 ? std::min(asked, left) : left, std::chrono::milliseconds(1));
}

}  // namespace lanekeep::machine
