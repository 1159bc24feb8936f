#include "lane/run/afterwards/removal.hpp"

#include "common/sys/file.hpp"
#include "lane/run/private_git.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {

using workspace::Workspace;

namespace {

// A private git folder can hold work that is in none of the lane's files.
Result<> check_no_commit_is_lost(const registry::Lane& lane) {
  const auto commits = PrivateCommits::load(lane.files());
  if (!commits) return commits.error().code == ENOENT ? Result<>() : tl::unexpected(commits.error());
  auto names = commits->aside;
  if (lane.state != registry::State::kCompleted && commits->came_back && commits->tip != commits->base)
    names.emplace_back("HEAD");
  if (names.empty()) return {};
  return fail(lane.name, " has work in its own git that has not landed, in: ", transfer::some_of(names),
              "; see `lane resume ", lane.name, " -- git log --all`, and add --force to lose it");
}

}  // namespace

Result<> check_nothing_is_lost(const registry::Lane& lane) {
  if (const auto copies = TRY(transfer::unpatched_work(lane.files())).only_copies; !copies.empty()) {
    return fail(lane.name,
                " holds files that undo took out and that no patch has: ", transfer::some_of(copies),
                "; move them elsewhere, run `lane redo ", lane.name, "`, or add --force to lose them");
  }
  const auto task = stored_task(lane);
  const auto holds = Workspace::of(lane)->holds_only_copy(task && !task->policy.setup.empty());
  if (holds && !*holds) return check_no_commit_is_lost(lane);
  return fail(lane.name, " holds work that has not landed",
              holds ? "" : concat(", or may: ", holds.error().message),
              lane.verdict ? concat("; see `lane diff ", lane.name, '`')
                           : concat("; `lane resume ", lane.name, " -- true` shows it"),
              ", and add --force to lose it");
}

bool has_unlanded_work(const registry::Lane& lane) {
  if (lane.state == registry::State::kReady || !check_nothing_is_lost(lane)) return true;
  if (!workspace::traits_of(lane.place).is_checkout || lane.state == registry::State::kCompleted ||
      lane.owned.empty())
    return false;
  // Its baseline may be the only copy of what it overwrote.
  const auto patch = read_file(lane.files().patch(), 1);
  return !lane.verdict || !patch || !patch->empty();
}

std::string what_goes_with(const registry::Lane& lane) {
  Strings parts{"HOME", "baseline"};
  if (lane.run_folder == lane.folder) parts.emplace_back("record");
  if (const auto part = Workspace::of(lane)->kept_part(); !part.empty()) parts.emplace_back(part);
  if (path_exists(lane.files().by_products())) parts.emplace_back("by-products");
  const auto undone = transfer::unpatched_work(lane.files()).value_or(transfer::UnpatchedWork{});
  if (!undone.overwritten.empty())
    parts.push_back("old versions of the ignored " + transfer::some_of(undone.overwritten));
  if (!undone.ignored.empty())
    parts.push_back("undone versions of the ignored " + transfer::some_of(undone.ignored));
  return concat(lane.folder, " (the lane's ", join(parts, ", "), ')');
}

Result<> remove_lane(registry::Registry& registry, const registry::Lane& lane, const Notify& notify) {
  TRY(Workspace::of(lane)->discard(notify));
  return registry.remove(lane.name);
}

}  // namespace lanekeep::run
