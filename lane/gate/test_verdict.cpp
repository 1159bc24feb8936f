#include "lane/gate/test_verdict.hpp"

#include <algorithm>

#include "common/host/interruption.hpp"
#include "evidence/glob.hpp"
#include "lane/gate/trees.hpp"
#include "lane/gate/trial.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::gate {
namespace {

// What a shell exits with when it cannot run a command, or cannot find it.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

// The lane's work, divided by the policy's `test_files`. Each list is sorted.
struct TestChanges {
  Strings all;
  Strings written;  // Added or edited.
  Strings removed;
  bool had_tests = false;
  bool changed_code = false;
};

Result<TestChanges> test_changes(const Git& git, const Strings& patterns, const std::string& before,
                                 const std::string& after) {
  const std::vector<evidence::Glob> globs(patterns.begin(), patterns.end());
  const auto is_test = [&](const std::string& path) {
    return std::ranges::any_of(globs, [&](const evidence::Glob& glob) { return glob.matches(path); });
  };
  TestChanges changes;
  changes.had_tests = std::ranges::any_of(TRY(paths_between(git, "", before)), is_test);
  const auto left = TRY(paths_between(git, "", after));
  for (const auto& path : TRY(paths_between(git, before, after))) {
    if (is_test(path)) {
      changes.all.push_back(path);
      (std::ranges::binary_search(left, path) ? changes.written : changes.removed).push_back(path);
    } else {
      changes.changed_code = true;
    }
  }
  return changes;
}

class TestJudge {
 public:
  TestJudge(registry::Registry& registry, Candidate& candidate, const Git& git, const Strings& commands,
            const std::string& before, const TestChanges& changes)
      : registry_(registry),
        candidate_(candidate),
        git_(git),
        commands_(commands),
        before_(before),
        changes_(changes),
        list_(candidate.checklist) {}

  void judge_old_tests(const std::string& acceptance) {
    if (!changes_.had_tests) {
      return list_.add_not_run(kOldTests, changes_.all.empty()
                                              ? "WARNING: the policy's test_files match no file; check them"
                                              : "there were none");
    }
    if (changes_.all.empty()) return add(kOldTests, "it changed no test");
    // The tests that it added go too, since a new file can switch the old ones off.
    const auto tried = try_mixed(kOldTests, candidate_.tree, before_, Failure::kShown);
    if (!tried) return add(kOldTests, tl::unexpected(tried.error()));
    if (tried->failure.empty()) {
      return add(
          kOldTests,
          concat("without its changes to ", count_of(changes_.all.size(), "test file"),
                 changes_.removed.empty() ? "" : "; it removed " + transfer::some_of(changes_.removed)));
    }
    const auto finding = concat("the tests from before the lane fail on its code: ", tried->failure,
                                " without its changes to ", transfer::some_of(changes_.all));
    if (!acceptance.empty()) {
      list_.add(kOldTests, fail("WARNING: ", finding, "; accepted: ", acceptance), Status::kWaived);
      return;
    }
    add(kOldTests, fail(finding, "; the output is in ", tried->log,
                        "; if those changes are right, add --accept-test-changes REASON"));
  }

  // Whatever this finds, it only warns.
  void judge_new_tests() {
    constexpr std::string_view kProveNothing =
        "WARNING: its tests pass on the old code too, so they prove nothing about its work: ";
    const auto written = transfer::some_of(changes_.written);
    if (changes_.written.empty()) return list_.add_not_run(kNewTests, "it wrote no test");
    // The old code is then the new code, on which they have just passed.
    if (!changes_.changed_code)
      return add(kNewTests, concat(kProveNothing, written, "; it changed only tests"));
    const auto tried = try_mixed(kNewTests, before_, candidate_.tree, Failure::kExpected);
    if (!tried || tried->exit_status == kCannotRun || tried->exit_status == kNotFound) {
      return list_.add_not_run(kNewTests, concat("WARNING: its tests could not be run on the old code: ",
                                                 tried ? tried->failure : tried.error().message));
    }
    add(kNewTests, tried->failure.empty()
                       ? concat(kProveNothing, written)
                       : concat("they fail there, as they should: ", tried->failure, " with ", written));
  }

 private:
  void add(const Condition& condition, const Observation& observation) { list_.add(condition, observation); }

  Result<Tried> try_mixed(const Condition& condition, const std::string& code, const std::string& tests,
                          Failure failure) const {
    TRY(interruption::check());
    const Trial trial{TRY(tree_mixed(git_, code, tests, changes_.all)), candidate_.target.parent, commands_,
                      std::string(condition.id)};
    return try_commands(registry_, git_, candidate_.lane, trial, failure);
  }

  registry::Registry& registry_;
  const Candidate& candidate_;
  const Git& git_;
  const Strings& commands_;
  const std::string& before_;
  const TestChanges& changes_;
  Checklist& list_;
};

}  // namespace

void judge_tests(registry::Registry& registry, Candidate& candidate, const policy::Policy& policy,
                 const Result<std::string>& before, const std::string& acceptance) {
  const auto& git = candidate.git.value();
  const auto changes = before.and_then(
      [&](const std::string& tree) { return test_changes(git, policy.test_files, tree, candidate.tree); });
  if (!changes) {
    candidate.checklist.add(kOldTests, tl::unexpected(changes.error()));
    return candidate.checklist.skip(kNewTests);
  }
  TestJudge judge(registry, candidate, git, policy.tests, *before, *changes);
  judge.judge_old_tests(acceptance);
  judge.judge_new_tests();
}

}  // namespace lanekeep::gate
