#include "lane/gate/commit_gate.hpp"

#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "lane/gate/artifacts.hpp"
#include "lane/gate/attributes.hpp"
#include "lane/gate/test_verdict.hpp"
#include "lane/gate/trees.hpp"
#include "lane/gate/trial.hpp"
#include "lane/record/history.hpp"
#include "lane/run/run_result.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::gate {
namespace {

using evidence::VerdictCode;
using registry::State;
using transfer::some_of;

constexpr Condition kStopped{"stopped", "the lane has stopped"};
constexpr Condition kPassed{"verdict", "the lane ended well"};
constexpr Condition kAllowed{"plan", "the plan allows this commit"};
constexpr Condition kSameDiff{"diff", "the diff is there, and is what was checked"};
constexpr Condition kOwned{"owned", "every path is owned"};
constexpr Condition kAccepted{"dirty", "no earlier edit rides along"};
constexpr Condition kBranch{"branch", "the branch can take it"};
constexpr Condition kClean{"artifacts", "it holds no secret or prohibited file"};
constexpr Condition kEachCommit{"commits", "each of its own commits passes too"};
constexpr Condition kAnswered{"approvals", "no approval is pending"};
constexpr Condition kBriefMet{"brief", "the brief is met"};
constexpr Condition kTested{"tests", "the policy's tests pass"};

// What the audit log vouches for.
struct Past {
  std::string patch_digest;
  int exit_status = -1;
  std::uint64_t commits = 0;
  std::string last_commit;
  std::string committed_to;  // The ref, if the latest verdict's work has been committed.
};

Result<Past> past_of(const registry::Lane& lane) {
  Past past;
  for (const auto& [time, event] : TRY(record::history_of(lane))) {
    if (const auto* patch = std::get_if<record::Patch>(&event)) {
      past.patch_digest = patch->digest;
      past.committed_to.clear();
    } else if (const auto* verdict = std::get_if<record::Verdict>(&event)) {
      past.exit_status = verdict->exit;
      past.committed_to.clear();
    } else if (const auto* commit = std::get_if<record::Commit>(&event)) {
      ++past.commits;
      past.last_commit = commit->commit;
      past.committed_to = commit->ref;
    }
  }
  return past;
}

Strings in_both(const Strings& one, const Strings& other) {
  Strings both;
  std::ranges::set_intersection(one, other, std::back_inserter(both));
  return both;
}

class CommitGate {
 public:
  CommitGate(registry::Registry& registry, const Statements& statements, Candidate& candidate)
      : registry_(registry),
        statements_(statements),
        candidate_(candidate),
        lane_(candidate.lane),
        list_(candidate.checklist) {}

  void check(Testing testing) {
    const bool stopped = list_.add(kStopped, has_stopped());
    const auto loaded = stopped ? load() : Result<>();
    const bool known = stopped && loaded;
    if (!loaded) list_.add(kPassed, tl::unexpected(loaded.error()));
    if (loaded) check_if(known, kPassed, &CommitGate::ended_well);
    check_if(known, kAllowed, &CommitGate::plan_allows);
    const bool copied = check_if(known, kSameDiff, &CommitGate::same_diff);
    check_if(copied, kOwned, &CommitGate::all_owned);
    check_if(copied, kAccepted, &CommitGate::nothing_rides_along);
    check_if(copied, kBranch, &CommitGate::branch_can_take_it);
    const bool built = !candidate_.tree.empty();
    check_if(built, kClean, &CommitGate::nothing_prohibited);
    if (statements_.keep_commits) check_if(built, kEachCommit, &CommitGate::each_commit_passes);
    list_.add(kAnswered, nothing_pending());
    if (statements_.brief_met) {
      list_.add(kBriefMet, "you say so");
    } else if (known && task_.policy.brief.empty()) {
      list_.add_not_run(kBriefMet, "it had none");
    } else {
      list_.add(kBriefMet,
                fail("only you can say so: read `lane diff ", lane_.name, "`, then add --brief-met"));
    }
    check_tests(built && (testing == Testing::kWheneverPossible || list_.passed()));
    if (content_.paths.size() >= kFewestInAPack) {
      candidate_.tidying = std::async(std::launch::async | std::launch::deferred,
                                      [copy = content_.after] { (void)remove_tree(copy); });
    }
  }

 private:
  void check_tests(bool possible) {
    const auto& policy = task_.policy;
    const bool has_none = possible && policy.tests.empty();
    if (has_none) list_.add_not_run(kTested, "it names none");
    const bool passed = !has_none && check_if(possible, kTested, &CommitGate::tests_pass);
    if (policy.test_files.empty()) return;
    if (passed) {
      const auto before = as_at_the_start(candidate_.target.parent, content_.paths);
      return judge_tests(registry_, candidate_, policy, before, statements_.test_changes);
    }
    for (const auto& condition : {kOldTests, kNewTests}) {
      has_none ? list_.add_not_run(condition, "the policy names no tests") : list_.skip(condition);
    }
  }

  bool check_if(bool possible, const Condition& condition, Observation (CommitGate::*find)()) {
    if (!possible) list_.skip(condition);
    return possible && list_.add(condition, (this->*find)());
  }

  [[nodiscard]] const Git& git() const { return candidate_.git.value(); }
  [[nodiscard]] const evidence::Baseline& baseline() const { return *baseline_; }
  [[nodiscard]] std::string own_branch() const { return evidence::ref_of_lane(lane_.name); }
  [[nodiscard]] bool is_apart() const {
    return !workspace_->is_in_worktree() || (statements_.keep_commits && task_.private_git) ||
           (workspace_->traits().is_copy && past_.committed_to == own_branch());
  }

  [[nodiscard]] Observation has_stopped() const {
    if (lane_.state != State::kRunning) return "";
    return fail(lane_.name, " is still running; wait for it, or run `lane stop ", lane_.name, '`');
  }

  Result<> load() {
    if (!lane_.verdict) return fail(lane_.name, " reached no verdict: ", lane_.note);
    past_ = TRY(past_of(lane_));
    candidate_.patch_digest = past_.patch_digest;
    task_ = TRY(run::stored_task(lane_));
    baseline_ = std::make_shared<evidence::Baseline>(TRY(evidence::Baseline::load(lane_.files().baseline())));
    return {};
  }

  Observation ended_well() {
    // Each of these has a condition of its own.
    const auto code = static_cast<VerdictCode>(lane_.verdict.value_or(-1));
    if (code == VerdictCode::kOwnership || code == VerdictCode::kNoChanges) return "but see below";
    if (code != VerdictCode::kPass) return fail(lane_.note, "; see `lane show ", lane_.name, '`');
    if (!run::ended_well(past_.exit_status) && lane_.fate == registry::Fate::kApplied) {
      return fail(lane_.name, " failed with exit status ", past_.exit_status,
                  "; its work is in your work tree already, so check it and commit it with git");
    }
    if (!run::ended_well(past_.exit_status)) {
      return fail(lane_.name, " failed with exit status ", past_.exit_status,
                  "; finish its work with `lane resume ", lane_.name,
                  " -- COMMAND`, or take it as it is with `lane resume ", lane_.name, " -- true`");
    }
    const bool landing =
        lane_.state == State::kCompleted && (workspace_->traits().is_copy || !past_.committed_to.empty() ||
                                             lane_.fate == registry::Fate::kAsJudged);
    if (lane_.state == State::kReady || landing) return "";
    return fail(lane_.name, " is ", to_text(lane_.state), " (", lane_.note,
                "), so it cannot land by itself; a later lane's commit can --accept its files");
  }

  Observation plan_allows() {
    const auto most = task_.policy.commits;
    if (past_.commits < most) return most == 1 ? "" : concat("commit ", past_.commits + 1, " of ", most);
    return fail(lane_.name, " was committed as ", abbreviated(past_.last_commit), ", and its plan allows ",
                count_of(most, "commit"),
                "; start a new lane, or plan for more with \"commits\" in the policy");
  }

  [[nodiscard]] Result<> check_nothing_was_merged() const {
    Strings merged;
    for (const auto& [path, landed] : TRY(workspace_->landed())) {
      if (landed.ours) merged.push_back(path);
    }
    if (merged.empty()) return {};
    return fail("apply merged your own work into ", some_of(merged),
                ", and no verdict covers that; look at `git diff`, and commit it with git");
  }

  Observation same_diff() {
    auto reach = reach_of(task_);
    const auto& worktree = baseline().repository().worktree;
    reach.is_untouched = [baseline = baseline_, origin = task_.origin,
                          worktree](const std::string& path) -> Result<bool> {
      if (!is_within(path, worktree)) return is_within(path, origin);
      return path == worktree ? false : baseline->is_unchanged(path.substr(worktree.size() + 1));
    };
    candidate_.git = TRY(Git::open(baseline().repository(), std::move(reach), candidate_.scratch.path()));
    if (const auto store =
            path_join(evidence::stores_in(lane_.files().baseline()), evidence::name_of_store(""));
        is_apart() && is_folder(store))
      TRY(candidate_.git->borrow_from(store + "/objects"));
    TRY(is_apart() ? workspace_->check_judged() : check_nothing_was_merged());
    const auto source = is_apart() ? TRY(workspace_->content_root()) : worktree;
    content_ = TRY(
        copy_checked_content(git(), lane_, baseline(), {source, past_.patch_digest, statements_.accepted}));
    TRY(add_attribute_files(baseline(), content_));
    return count_of(content_.changed.size(), "path");
  }

  Observation all_owned() {
    const std::vector<evidence::Glob> globs(lane_.owned.begin(), lane_.owned.end());
    Strings unowned;
    std::ranges::copy_if(content_.paths, std::back_inserter(unowned), [&](const std::string& path) {
      return std::ranges::none_of(globs, [&](const evidence::Glob& glob) { return glob.matches(path); });
    });
    if (unowned.empty())
      return lane_.verdict == static_cast<int>(VerdictCode::kOwnership) ? fail(lane_.note) : Observation("");
    return fail(lane_.name, " does not own ", some_of(unowned), "; to allow it, run `lane amend ", lane_.name,
                " --own ", shell_quote(evidence::glob_for(unowned.front())), '`');
  }

  // `base`, with `paths` as they were when the lane began.
  Result<std::string> as_at_the_start(const std::string& base, const Strings& paths) {
    TRY(write_originals(baseline(), content_, paths));
    return tree_with(git(), base, content_.before, paths, {"core.safecrlf=false"});
  }

  Result<Strings> dirty_at_the_start() {
    const auto head = baseline().head();
    const auto paths = TRY(maybe_dirty(git(), baseline(), content_));
    const auto differing = [&]() -> Result<Strings> {
      return paths.empty() ? Strings{} : paths_between(git(), head, TRY(as_at_the_start(head, paths)));
    };
    // A file may have been committed under the commit's own attributes, or under ones that never were
    // committed.
    const auto dirty = differing();
    TRY(add_earlier_attribute_files(baseline(), content_));
    if (dirty && dirty->empty()) return Strings{};
    return dirty ? in_both(*dirty, TRY(differing())) : differing();
  }

  Observation nothing_rides_along() {
    const auto dirty = TRY(dirty_at_the_start());
    for (const auto& path : statements_.accepted) {
      if (!std::ranges::binary_search(dirty, path) && !std::ranges::binary_search(content_.changed, path)) {
        return fail("--accept names ", path,
                    ", which was not a dirty file when the lane began; check its spelling");
      }
    }
    auto unaccepted = dirty;
    std::erase_if(unaccepted, [&](const std::string& path) {
      return std::ranges::count(statements_.accepted, path) > 0;
    });
    if (unaccepted.empty()) return dirty.empty() ? "" : "accepted: " + join(dirty, ", ");
    return fail("already dirty when the lane began: ", some_of(unaccepted),
                "; to commit those earlier edits too, add --accept ", shell_quote(unaccepted.front()),
                unaccepted.size() > 1 ? ", and so on" : "");
  }

  Result<Target> find_target() {
    if (!is_apart()) {
      auto ref = TRY(git().checked_out_ref());
      const auto head = TRY(git().commit_at(ref));
      return Target{std::move(ref), head, head};
    }
    const auto branch = evidence::branch_of_lane(lane_.name);
    const auto tip = TRY(git().commit_at(own_branch()));
    if (!tip.empty() && tip != past_.last_commit) {
      return fail("the branch ", branch, " holds other work; rename it, or run `lane apply ", lane_.name,
                  "` first");
    }
    if (contains(TRY(git().output({"worktree", "list", "--porcelain"})),
                 concat("\nbranch ", own_branch(), '\n'))) {
      return fail("the branch ", branch, " is checked out; run `lane apply ", lane_.name, "` first");
    }
    return Target{own_branch(), tip.empty() ? baseline().head() : tip, tip, false};
  }

  Observation branch_can_take_it() {
    const auto& target = candidate_.target = TRY(find_target());
    const auto tree = TRY(tree_with(git(), target.parent, content_.after, content_.paths));
    const auto committed = TRY(paths_between(git(), target.parent, tree));
    if (committed.empty()) return fail(target.ref, " already holds this content");
    // A file of the lane's can also displace one that is new on the branch, by standing where its folder
    // does.
    auto newer = TRY(paths_between(git(), baseline().head(), target.parent));
    if (newer = in_both(newer, committed); !newer.empty()) {
      return fail(target.ref, " has newer commits at ", some_of(newer),
                  ", which this would undo; merge by hand from `lane diff ", lane_.name, '`');
    }
    if (in_both(committed, content_.paths) != committed)
      return fail("the commit would change paths that the lane did not, among ", some_of(committed));
    candidate_.tree = tree;
    TRY(check_undisturbed(registry_, git().repository(), target));
    return target.ref;
  }

  Observation nothing_prohibited() {
    const auto& parent = candidate_.target.parent;
    auto allowed = TRY(check_artifacts(git(), content_,
                                       {parent, candidate_.tree, task_.policy.redact, statements_.allowed}));
    const auto ignored = TRY(new_but_ignored(git(), parent, candidate_.tree, content_.paths));
    if (ignored.empty()) return allowed;
    return concat(allowed, allowed.empty() ? "" : "; ", "WARNING: it holds ", some_of(ignored),
                  ", which `git add` would leave out; a new ignore rule hides nothing from the gate");
  }

  Observation each_commit_passes() {
    if (!task_.private_git)
      return fail(lane_.name,
                  " made no commits, since it did not run with --git private; leave out --keep-commits");
    candidate_.steps = TRY(rebuild_commits(
        git(), lane_, baseline(), content_, transfer::HiddenPaths::of(baseline(), task_.policy.boundary),
        {candidate_.target.parent, candidate_.tree, task_.policy.redact, statements_.allowed}));
    return count_of(candidate_.steps.size(), "commit");
  }

  Observation nothing_pending() {
    const auto pending = TRY(registry::pending_for(registry_, lane_));
    if (pending.empty()) return "";
    const auto& first = pending.front();
    return fail(count_of(pending.size(), "approval"), " pending; answer with `lane approve ",
                to_text(first.kind), ' ', shell_quote(first.subject), "`, with --deny to refuse");
  }

  Observation tests_pass() {
    const auto& tests = task_.policy.tests;
    const auto tried =
        TRY(run_trial(registry_, git(), lane_, {candidate_.tree, candidate_.target.parent, tests}));
    return concat(count_of(tests.size(), "command"), " in a fresh lane", tried.warning.empty() ? "" : "; ",
                  tried.warning);
  }

  registry::Registry& registry_;
  const Statements& statements_;
  Candidate& candidate_;
  const registry::Lane& lane_;
  Checklist& list_;
  std::unique_ptr<workspace::Workspace> workspace_ = workspace::Workspace::of(lane_);
  Past past_;
  run::Task task_;
  std::shared_ptr<evidence::Baseline> baseline_;  // The candidate's git goes on asking it.
  Content content_;
};

}  // namespace

Result<Candidate> check_for_commit(registry::Registry& registry, const registry::Lane& lane,
                                   const Statements& statements, Testing testing) {
  Candidate candidate{TRY(lane.files().scratch("gate")), lane};
  CommitGate(registry, statements, candidate).check(testing);
  TRY(interruption::check());
  if (lane.state != State::kRunning && lane.verdict) {
    const record::Gate event{
        .gate = "commit", .passed = candidate.checklist.passed(), .checks = rows_of(candidate.checklist)};
    // An acceptance is on record nowhere else, so it does not count unless the log takes it.
    if (std::ranges::count(candidate.checklist.checks, Status::kWaived, &Check::status) > 0) {
      TRY(record::add_to_log(registry, lane.name,
                             [&](registry::Lane& /*now*/) { return Result<record::Event>(event); }));
    } else {
      record::mention(registry, lane.name, event, console::tell);
    }
  }
  return candidate;
}

}  // namespace lanekeep::gate
