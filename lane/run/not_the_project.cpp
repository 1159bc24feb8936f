#include "lane/run/not_the_project.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::run {
namespace {

bool lies_in_any(const Strings& folders, const std::string& path) {
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return is_within(path, resolve_path(folder).value_or(folder));
  });
}

}  // namespace

NotTheProject::NotTheProject(const evidence::Baseline& baseline, const std::string& origin,
                             bool writes_origin)
    : origin_(origin),
      writes_origin_(writes_origin),
      live_(workspace::live_settings_in(origin, current_environment())) {
  if (writes_origin) other_trees_ = workspace::other_work_trees_in(baseline);
}

void NotTheProject::protect(wire::Plan& plan) const {
  if (!writes_origin_) return;
  auto paths = other_trees_;
  for (const auto& live : live_) {
    if (!live.read_only.empty()) paths.push_back(live.read_only);
  }
  auto& boundary = plan.boundary;
  Strings wanted;  // Naming a folder above the work tree says nothing about these.
  std::ranges::copy_if(boundary.write, std::back_inserter(wanted), [&](const std::string& path) {
    return is_within(resolve_path(path).value_or(path), origin_);
  });
  for (const auto& relative : paths) {
    const auto path = path_join(origin_, relative);
    // To name a path as readable would also show it in a hidden folder.
    if (lies_in_any(wanted, path) || lies_in_any(boundary.hide, path) || lies_in_any(plan.unseen, path))
      continue;
    boundary.read.push_back(path);
  }
}

Strings NotTheProject::warnings(const wire::Plan& plan, const wire::Contract& contract) const {
  if (!writes_origin_) return {};
  const auto files = std::ranges::find(contract, "files", &wire::Protection::name);
  const bool mounts_hold = files != contract.end() && files->status == wire::Status::kEnforced;
  const auto is_held = [&](const std::string& path) {
    return mounts_hold && std::ranges::count(plan.boundary.read, path_join(origin_, path)) > 0;
  };
  Strings trees, settings, open;
  std::ranges::copy_if(other_trees_, std::back_inserter(trees), is_held);
  for (const auto& live : live_) {
    if (!live.read_only.empty() && is_held(live.read_only)) {
      if (std::ranges::count(settings, live.read_only) == 0) settings.push_back(live.read_only);
    } else if (!lies_in_any(plan.boundary.hide, path_join(origin_, live.path))) {
      open.push_back(live.path.empty() ? "the whole work tree" : live.path);
    }
  }
  Strings lines;
  if (!trees.empty()) {
    lines.push_back(concat("other work trees are read-only for the lane: ", transfer::some_of(trees),
                           " (to let it change one, add --write PATH)"));
  }
  if (!settings.empty()) {
    lines.push_back(
        concat("WARNING: this machine takes live settings from ", transfer::some_of(settings),
               ", so the lane can only read them (to let it change them, add --copy or --worktree)"));
  }
  if (!open.empty()) {
    lines.push_back(
        concat("WARNING: this machine uses ", transfer::some_of(open),
               " as soon as the lane changes it (to review a change first, add --copy or --worktree)"));
  }
  return lines;
}

void NotTheProject::flag(evidence::Findings& findings) const {
  for (const auto& folder : findings.by_products) {
    if (std::ranges::any_of(live_,
                            [&](const workspace::HostPath& live) { return is_within(live.path, folder); }))
      findings.notes.push_back(
          concat("WARNING: this machine takes live settings from ", folder, "; review it first"));
  }
  for (auto* changes : {&findings.changes, &findings.ignored}) {
    for (auto& change : *changes) {
      const auto touches = [&](const workspace::HostPath& live) {
        // A symlink may have taken the place of a folder on the way.
        return live.path.empty() || is_within(change.path, live.path) || is_within(live.path, change.path);
      };
      const auto live = std::ranges::find_if(live_, touches);
      if (live != live_.end() && change.flag.empty()) change.flag = live->user;
    }
  }
}

}  // namespace lanekeep::run
