#include "lane/workspace/on_host.hpp"

#include <fcntl.h>
#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "evidence/glob.hpp"
#include "lane/workspace/carry.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/worktree/linked_tree.hpp"

namespace lanekeep::workspace {
namespace {

class OnHost : public Workspace {
 public:
  explicit OnHost(const registry::Lane& lane) : Workspace(lane) {}

  Result<> prepare(Session& session) override {
    if (session.origin == lane_.worktree) return {};
    const auto paths = TRY(paths_to_carry(session.origin, session.carry, session.baseline));
    if (paths.empty() || session.keeps_baseline) return {};
    TRY(carry_over(session.origin, lane_.worktree, paths));
    return renew_baseline(session);
  }

  Result<evidence::Findings> settle(Session& session) override {
    auto findings = TRY(session.baseline.compare(how_to_compare(session.boundary, session.git_is_held)));
    if (findings.git_reasons.empty()) TRY(renew_baseline(session));
    return findings;
  }

  [[nodiscard]] Result<Changes> changes_so_far() const override {
    if (lane_.audit_length == 0) return fail(lane_.name, " is still running its first steps; try again");
    const auto baseline = TRY(evidence::Baseline::load(lane_.files().baseline()));
    return Changes{TRY(baseline.compare({.other_lanes = true, .by_products = true})), lane_.worktree};
  }

  Result<Changes> changes(Session& session) override {
    auto options = how_to_compare(session.boundary, session.git_is_held);
    auto findings = TRY(session.baseline.compare(options));
    Strings moved;
    for (const auto& folder : findings.by_products) {
      if (evidence::owns(lane_.owned, folder + "/any/thing")) continue;
      if (move_away(folder)) {
        moved.push_back(folder + '/');
        continue;
      }
      options.by_products = false;  // What stays is judged.
      return Changes{TRY(session.baseline.compare(options)), lane_.worktree};
    }
    if (!moved.empty()) {
      findings.notes.push_back(concat(
          "INFO: moved out of the work tree, since the lane does not own them: ", transfer::some_of(moved),
          "; they are in ", lane_.files().by_products()));
    }
    return Changes{std::move(findings), lane_.worktree};
  }

  Result<> remember(evidence::Findings& findings, const evidence::Baseline& baseline) override {
    for (auto& warning : transfer::warnings_on_ignored(findings, baseline))
      findings.notes.push_back(std::move(warning));
    auto kept =
        transfer::EndState::in_worktree(findings, baseline).and_then([&](const transfer::EndState& state) {
          return state.save(lane_.files());
        });
    if (!kept) transfer::EndState::discard(lane_.files());
    return kept;
  }

  [[nodiscard]] Result<std::string> content_root() const override { return lane_.worktree; }

  [[nodiscard]] Result<> check_can_land() const override {
    return fail("lane ", lane_.name,
                " did not run in a VM or a copy, so there is nothing to apply: its changes are in ",
                lane_.worktree);
  }

  [[nodiscard]] Result<transfer::EndState> work() const override {
    return transfer::EndState::load(lane_.files());
  }

  [[nodiscard]] Result<> forget(const transfer::UndoStep& /*step*/,
                                const transfer::EndState& part) const override {
    auto rest = TRY(work());
    rest.remove(part);
    TRY(rest.save(lane_.files()));
    return transfer::flush(TRY(transfer::Tree::open(lane_.folder)), {"", name_of(work_in(lane_.files()))});
  }

 private:
  [[nodiscard]] std::string work_in(const registry::LaneFolder& folder) const override {
    return folder.end_state();
  }

  // A forged mark must not leave a lane's files where it has no say, unjudged and unseen by git. They are
  // kept, since the lane may have moved something of the operator's there.
  Result<> move_away(const std::string& folder) const {
    const auto kept = lane_.files().next_by_product();
    TRY(make_folders(parent_of(path_join(kept, folder))));
    const auto tree = TRY(transfer::Tree::open(lane_.worktree));
    const auto place = TRY(tree.place_of(folder));
    if (::renameat(place.folder.get(), place.name.c_str(), AT_FDCWD, path_join(kept, folder).c_str()) == 0)
      return {};
    std::set<std::string> made;
    TRY(transfer::duplicate(tree, folder, TRY(transfer::Tree::open(kept)), folder, made));
    return remove_tree(tree.full(folder));
  }

  Result<> renew_baseline(Session& session) const {
    session.baseline = TRY(take_baseline(session.baseline.repository()));
    return {};
  }
};

class Checkout final : public OnHost {
 public:
  using OnHost::OnHost;

  [[nodiscard]] std::string where() const override { return "in place"; }
  [[nodiscard]] Result<bool> holds_only_copy(bool /*had_setup*/) const override { return false; }
};

class LinkedTree final : public OnHost {
 public:
  using OnHost::OnHost;

  [[nodiscard]] std::string where() const override { return "in " + lane_.worktree; }
  [[nodiscard]] std::string tree_for(const git::Repository& /*origin*/) const override {
    return lane_.files().tree();
  }

  Result<git::Repository> create(const git::Repository& origin, const wire::Boundary& boundary) override {
    return add_linked_tree(lane_, origin, boundary);
  }

  [[nodiscard]] Result<bool> holds_only_copy(bool had_setup) const override {
    if (!path_exists(lane_.worktree)) return false;
    const auto baseline = TRY(evidence::Baseline::load(lane_.files().baseline()));
    const auto status = TRY(status_of(lane_, baseline.repository()));
    if (!status.uncommitted.empty() && !had_setup) return true;
    // Git does not list a file that the lane's own ignore rules hide.
    return std::ranges::any_of(TRY(baseline.compare(evidence::CompareOptions{.by_products = true})).changes,
                               [&](const evidence::Change& change) {
                                 return status.uncommitted.contains(change.path) ||
                                        (change.new_mode != 0 && !status.tracked.contains(change.path));
                               });
  }

  [[nodiscard]] std::string_view kept_part() const override { return "work tree"; }

  Result<> discard(const Notify& notify) override {
    if (TRY(remove_linked_tree(lane_))) {
      notify({concat("the branch ", evidence::branch_of_lane(lane_.name),
                     " stays, since it holds commits that no other does")});
    }
    return {};
  }
};

}  // namespace

std::unique_ptr<Workspace> checkout_for(const registry::Lane& lane) {
  return std::make_unique<Checkout>(lane);
}
std::unique_ptr<Workspace> linked_tree_for(const registry::Lane& lane) {
  return std::make_unique<LinkedTree>(lane);
}

}  // namespace lanekeep::workspace
