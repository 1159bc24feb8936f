#include "lane/workspace/transfer/undo.hpp"

#include "common/host/console.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/writing.hpp"
#include "lane/record/history.hpp"
#include "lane/record/record.hpp"
#include "lane/run/rejudge.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::cli {
namespace {

enum class Extent { kEverything, kUnowned };

class Undoing {
 public:
  Undoing(registry::Registry& registry, registry::Lane lane, Extent extent)
      : registry_(registry),
        lane_(std::move(lane)),
        folder_(registry.folder_of(lane_.name)),
        extent_(extent) {}

  Result<> put_back() {
    if (lane_.state == registry::State::kRunning) {
      return fail(lane_.name, " is running; wait for it, or run `lane stop ", lane_.name, '`');
    }
    if (!lane_.verdict || lane_.verdict == static_cast<int>(evidence::VerdictCode::kError)) {
      return fail(lane_.name, " reached no verdict, so its changes are not known; `lane resume ", lane_.name,
                  " -- true` takes all that differs from its baseline as its own");
    }
    const auto commits =
        in_vm() && in_worktree_ ? TRY(record::events_of(lane_, {"commit"})) : std::vector<Json>{};
    if (!commits.empty() && commits.back().value("ref", "") == evidence::ref_of_lane(lane_.name)) {
      return fail(lane_.name, " was committed to ", evidence::branch_of_lane(lane_.name),
                  " and never applied; delete or reset that branch");
    }
    end_state_ = TRY(in_vm() ? end_state_in_result() : transfer::EndState::load(folder_));
    if (!in_worktree_) end_state_.side_effects.clear();
    auto chosen = extent_ == Extent::kUnowned ? end_state_.unowned(lane_.owned) : end_state_;
    if (chosen.paths.empty() && chosen.side_effects.empty()) return {};

    if (in_worktree_) {
      const auto writing = TRY(begin_writing(registry_, lane_));
      TRY(transfer::undo(folder_ + "/baseline", chosen, writing.journal, conflicts_));
    } else {
      // The result is the only copy of these files, so their patch is safe before they go.
      if (extent_ == Extent::kUnowned) TRY(keep_patch());
      TRY(forget(chosen));
    }
    undone_ = std::move(chosen);
    for (const auto& left : undone_.paths) restored_.push_back(left.path);
    return {};
  }

  // The files are back by now. If this is cut short, another undo finds them so and finishes it.
  Result<> put_on_record() {
    const bool verdict_is_stale = extent_ == Extent::kUnowned && lane_.fate != registry::Fate::kUndone &&
                                  lane_.verdict == static_cast<int>(evidence::VerdictCode::kOwnership);
    if (restored_.empty() && undone_.side_effects.empty() && !verdict_is_stale) return {};
    const Json event{{"type", "undo"}, {"unowned", extent_ == Extent::kUnowned}, {"paths", restored_.size()}};
    if (extent_ == Extent::kUnowned && restored_.empty() && !verdict_is_stale) {
      record::mention(registry_, lane_.name, event);
    } else if (extent_ == Extent::kUnowned) {
      if (in_worktree_ && !restored_.empty()) TRY(keep_patch());
      TRY(run::judge_owned_part(registry_, lane_, event));
      lane_ = TRY(registry_.find(lane_.name));
    } else {
      lane_ = TRY(record::add_to_log(registry_, lane_.name, [&](registry::Lane& lane) {
        // Git is not put back, so a lane that crossed that boundary stays failed.
        if (!crossed_git_boundary()) lane.state = registry::State::kCompleted;
        lane.fate = registry::Fate::kUndone;
        lane.note = "undone";
        return Result<Json>(event);
      }));
    }
    return in_worktree_ ? forget(undone_) : Result<>{};
  }

  void tell() const {
    const auto others = side_effects();
    if (restored_.empty() && !others.empty()) {
      console::say("put back folders and permissions: " + transfer::some_of(others), console::Tone::kGood);
    } else if (restored_.empty()) {
      console::say(
          concat(lane_.name, " has nothing ", extent_ == Extent::kUnowned ? "unowned " : "", "to undo"));
    } else {
      console::say(concat(in_worktree_ ? "put back " : "took ", count_of(restored_.size(), "path"),
                          in_worktree_ ? ": " : " out of the result: ", transfer::some_of(restored_)),
                   console::Tone::kGood);
      if (!others.empty()) console::detail("and folders and permissions: " + transfer::some_of(others));
      console::detail(extent_ == Extent::kUnowned
                          ? "the patch from before is kept as " + kept_patch_
                          : concat("to have them again: lane diff ", lane_.name, " | git apply"));
    }
    const auto warn = [](std::string_view what, const Strings& paths) {
      if (!paths.empty()) console::say(concat(what, transfer::some_of(paths)), console::Tone::kWarning);
    };
    warn("ignored files that it changed cannot be put back: ", end_state_.ignored);
    warn("nor can anything that it changed in these ignored folders: ", end_state_.unexamined);
    if (crossed_git_boundary()) {
      console::say(
          concat("undo does not touch git; `lane show ", lane_.name, "` says what crossed that boundary"),
          console::Tone::kWarning);
    }
  }

  [[nodiscard]] Json report() const {
    return {{"lane", lane_.name},
            {"state", to_text(lane_.state)},
            {"restored", restored_},
            {"conflicts", conflicts_},
            {"ignored", end_state_.ignored},
            {"unexamined", end_state_.unexamined},
            {"side_effects", side_effects()}};
  }

 private:
  [[nodiscard]] bool in_vm() const { return lane_.place == registry::Place::kVm; }
  [[nodiscard]] bool crossed_git_boundary() const {
    return lane_.verdict == static_cast<int>(evidence::VerdictCode::kGitBoundary);
  }
  // A name that no earlier undo has used.
  [[nodiscard]] std::string name_for_kept_patch() const {
    auto path = folder_ + "/before-undo.patch";
    for (int number = 2; path_exists(path); ++number)
      path = concat(folder_, "/before-undo-", number, ".patch");
    return path;
  }

  // The new verdict comes with a new patch, and this one is all that is left of the work undone.
  [[nodiscard]] Result<> keep_patch() const {
    const auto patch = TRY(read_file(lane_.run_folder + record::kPatchFile, record::kLongestRecordFile));
    return write_file_atomic(kept_patch_, patch);
  }

  [[nodiscard]] Strings side_effects() const {
    Strings paths;
    for (const auto& [path, kind, access] : undone_.side_effects) {
      paths.push_back(
          kind == evidence::SideEffect::Kind::kFileAccess ? path : concat(path.empty() ? "." : path, '/'));
    }
    return paths;
  }

  [[nodiscard]] Result<transfer::EndState> end_state_in_result() const {
    const auto overlay = TRY(transfer::load_result(folder_ + "/result"));
    const auto paths = TRY(transfer::paths_of(overlay));
    const auto baseline =
        TRY(evidence::Baseline::load_around(folder_ + "/baseline", {paths.begin(), paths.end()}));
    return transfer::EndState::in_result(TRY(baseline.compare(overlay)), overlay.root);
  }

  // From now on these paths are not the lane's, and what is done to them is no conflict.
  Result<> forget(const transfer::EndState& part) {
    if (!in_vm()) {
      end_state_.remove(part);
      return end_state_.save(folder_);
    }
    std::set<std::string> paths;
    for (const auto& left : part.paths) paths.insert(left.path);
    return transfer::drop_from_result(folder_ + "/result", paths);
  }

  registry::Registry& registry_;
  registry::Lane lane_;
  std::string folder_;
  Extent extent_;
  std::string kept_patch_ = name_for_kept_patch();
  // Until it is applied, a VM lane's work is in its result alone.
  bool in_worktree_ = !in_vm() || lane_.state == registry::State::kCompleted;
  transfer::EndState end_state_, undone_;
  Strings restored_, conflicts_;
};

Result<int> run_undo(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  Undoing undoing(registry, TRY(registry.find(arguments.get("LANE"))),
                  arguments.has("--unowned") ? Extent::kUnowned : Extent::kEverything);
  auto outcome = undoing.put_back();
  const bool undone = outcome.has_value();
  if (undone) {
    if (!arguments.has("--json")) undoing.tell();
    outcome = undoing.put_on_record();
  }
  if (!outcome)
    outcome.error().message.insert(
        0, undone ? "the files are back, but the lane's record is not up to date: " : "nothing was undone: ");
  if (arguments.has("--json")) {
    auto report = undoing.report();
    report["undone"] = undone;
    if (!outcome) report["error"] = outcome.error().message;
    print(to_json_text(report, 2) + '\n');
  }
  TRY(outcome);
  return 0;
}

}  // namespace

Command undo_command() {
  return {.name = "undo",
          .summary = "Put back what a lane changed: all of it, or none",
          .example = "lane undo last --unowned",
          .options = {kLaneOperand,
                      {"--unowned", "", "Only the paths that it does not own; then judge it again"},
                      {"--json", "", "Print what was put back, or why nothing was, as JSON"}},
          .run = run_undo};
}

}  // namespace lanekeep::cli
