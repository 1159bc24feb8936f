// What all copies have in common. The baseline is of the operator's work tree. What the lane changed is kept
// in its folder, as its result, and is judged, landed and undone from there.
//
// lane/workspace/copy/ trusts the baseline, and nothing that is in a copy once a lane has run there.
#pragma once

#include "lane/workspace/workspace.hpp"

namespace lanekeep::workspace {

class Copy : public Workspace {
 public:
  Result<> recover() override;
  Result<> refresh(const wire::Boundary& boundary, const transfer::MergeTerms& terms,
                   const Notify& notify) override;
  Result<> fit(wire::Plan& plan, const Session& session) const override;
  Result<> remember(evidence::Findings& findings, const evidence::Baseline& baseline) override;

  [[nodiscard]] Result<std::string> content_root() const override;
  [[nodiscard]] Result<Strings> withheld() const override;
  [[nodiscard]] Result<> check_judged() const override;

  [[nodiscard]] bool is_in_worktree() const override { return lane_.state == registry::State::kCompleted; }
  [[nodiscard]] Result<> check_can_land() const override { return {}; }
  Result<> land(const std::string& journal, const transfer::MergeTerms& terms, Landed& landed) override;

  [[nodiscard]] Result<transfer::EndState> work() const override;
  [[nodiscard]] Result<> keep_work(transfer::UndoStep& step, const transfer::EndState& part) const override;
  [[nodiscard]] Result<> forget(const transfer::UndoStep& step,
                                const transfer::EndState& part) const override;
  [[nodiscard]] Result<> restore_work(const transfer::UndoStep& step) const override;
  [[nodiscard]] Result<bool> holds_only_copy(bool had_setup) const override;

 protected:
  using Workspace::Workspace;

  [[nodiscard]] std::string result() const { return lane_.files().result(); }
  [[nodiscard]] Result<transfer::EndState> work_in_result() const;
  // The lane's work as it is now. It may be put together in the folder `scratch`.
  [[nodiscard]] virtual Result<evidence::Overlay> present_work(const evidence::Baseline& baseline,
                                                               const wire::Boundary& boundary,
                                                               const std::string& scratch) const;

 private:
  [[nodiscard]] std::string work_in(const registry::LaneFolder& folder) const override {
    return folder.result();
  }
};

std::set<std::string> paths_in(const transfer::EndState& part);

}  // namespace lanekeep::workspace
