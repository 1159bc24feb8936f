#include "lane/run/turns/rewind.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "lane/run/afterwards/hearing.hpp"
#include "lane/run/conclusion.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/run/turns/checkpoints.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/replace.hpp"

namespace lanekeep::run {
namespace {

class Rewinding {
 public:
  Rewinding(Hearing& hearing, workspace::Session& session)
      : hearing_(hearing),
        lane_(hearing.lane),
        session_(session),
        workspace_(workspace::Workspace::of(lane_)) {}

  Result<> to(std::uint64_t turn) {
    auto checkpoints = TRY(Checkpoints::load(lane_));
    const auto& all = checkpoints.all();
    const auto found = std::ranges::find(all, std::optional(turn), &Checkpoint::turn);
    if (found == all.end())
      return fail(lane_.name, " has no checkpoint of turn ", turn, "; see `lane timeline ", lane_.name, '`');
    if (!checkpoints.is_on_present_baseline(*found))
      return fail("turn ", turn,
                  " is from before the lane's last refresh or new baseline; choose a later one");
    wanted_ = checkpoints.after(found - all.begin() + 1);

    std::vector<TurnChange> changes;
    for (const auto& [path, last] : checkpoints.after(all.size())) {
      if (last != wanted_.at(path)) changes.push_back({path, last, wanted_.at(path)});
    }
    transfer::Replacements files{.paths = TRY(still_to_write(checkpoints, changes))};
    files.write_content = [&](const std::string& path, int fd) -> Result<> {
      return write_all(fd, TRY(checkpoints.content_of(path, wanted_.at(path))));
    };
    auto now = TRY(workspace_->rewrite(session_, std::move(files)));
    TRY(hearing_.record.audit(record::Rewind{turn, changes.size()}));
    TRY(checkpoints.add(std::nullopt, std::move(changes)));
    return judge(std::move(now.findings), now.root);
  }

 private:
  // A rewind that was cut short may have written some already.
  Result<std::vector<transfer::Replacement>> still_to_write(Checkpoints& checkpoints,
                                                            const std::vector<TurnChange>& changes) const {
    std::map<std::string, transfer::Replacement> paths;
    for (const auto& change : changes) paths[change.path] = {change.path, change.after.mode};
    Strings newer;
    for (const auto& since : TRY(checkpoints.look(TRY(workspace_->changes_at_rest(session_))))) {
      if (!wanted_.contains(since.path)) continue;
      paths.erase(since.path);
      if (since.after != wanted_.at(since.path)) newer.push_back(since.path);
    }
    if (!newer.empty()) {
      return fail("there is newer work at ", transfer::some_of(newer), "; `lane resume ", lane_.name,
                  " --adopt -- true` makes that a turn, so that it is not lost");
    }
    std::vector<transfer::Replacement> list;
    list.reserve(paths.size());
    for (auto& [path, replacement] : paths) list.push_back(std::move(replacement));
    return list;
  }

  // What has become of git and of other files since the run is not the lane's doing.
  Result<> judge(evidence::Findings findings, const std::string& root) {
    auto& earlier = hearing_.result.findings;
    findings.git_reasons = earlier.git_reasons;
    if (!workspace_->traits().is_copy) {
      std::erase_if(findings.changes, [&](const auto& change) { return !wanted_.contains(change.path); });
      std::erase_if(findings.ignored, [&](const auto& change) {
        return std::ranges::count(earlier.ignored, change.path, &evidence::Change::path) == 0;
      });
      findings.side_effects.clear();
      findings.by_products.clear();
    }
    TRY(workspace_->remember(findings, session_.baseline));
    earlier = std::move(findings);
    hearing_.judge();
    return store_patch(hearing_.record, session_.baseline, root, hearing_.result);
  }

  Hearing& hearing_;
  const registry::Lane& lane_;
  workspace::Session& session_;
  std::unique_ptr<workspace::Workspace> workspace_;
  FileVersions wanted_;
};

}  // namespace

Result<Ended> rewind(registry::Registry& registry, const registry::Lane& lane, std::uint64_t turn,
                     const Listener& listener, std::string& conflict) {
  if (lane.fate == registry::Fate::kUndone)
    return fail(lane.name, " was undone; run `lane redo ", lane.name, "` first");
  if (lane.fate != registry::Fate::kAsJudged || !TRY(workspace::Workspace::of(lane)->landed()).empty())
    return fail(lane.name, " has landed, or a later lane has built on it; `lane undo` can take it back");
  return reopen(registry, lane, {}, listener, conflict, [&](Hearing& hearing) -> Result<> {
    auto task = TRY(stored_task(lane));
    const auto ignore = [](const Notice&) {};
    const auto machine =
        TRY(machine::choose(task.machine, {task.policy.boundary, false, task.origin}, ignore));
    auto baseline = TRY(evidence::Baseline::load(lane.files().baseline()));
    workspace::Session session{*machine, baseline, task.policy.boundary, task.origin, "", {}, true, ignore};
    session.private_git = task.private_git;
    return Rewinding(hearing, session).to(turn);
  });
}

}  // namespace lanekeep::run
