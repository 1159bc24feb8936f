// Whatever the point of a kill or a full disk, git stays usable, no work is lost, and the command can be
// repeated. A sample of the points is tried, or every one if LANEKEEP_TEST_EVERY_POINT is set. If it is
// "landing", those are left out that only touch the gate's own copies and new objects.
#include "lane/workspace/transfer/stored_result.hpp"
#include "tests/lane/gate/gate_space.hpp"
#include "tests/support/faults.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kLand = "lane commit a --brief-met -m Work";
constexpr const char* kLocks = "find .git -name '*.lock' -o -name 'lanekeep-*'";

#ifdef __linux__
enum class Landed { kInPlace, kWorktree, kVmResult };

constexpr std::array kNamesOfLanded{"InPlace", "Worktree", "VmResult"};

struct FaultSpace : GateSpace {
  explicit FaultSpace(Landed where) : ref(where == Landed::kInPlace ? "main" : "lane/a") {
    ok("echo mine >staged; git add staged");
    lane("a", where == Landed::kWorktree ? "--worktree" : "", "echo two >>README.md; echo x >new");
    checkout = json("lane show a --json").value("worktree", "");
    if (where != Landed::kVmResult) return;
    // What a VM would have left: the files in the lane's folder, and the checkout as it was.
    ok(R"sh(r=../state/lanes/a/result/files; mkdir -p $r; mv README.md new $r; git checkout -q README.md
            python3 -c 'import sqlite3
with sqlite3.connect("../state/registry.db") as db: db.execute("UPDATE lanes SET place = ?", ["vm"])')sh");
    must(transfer::write_result_index(state() + "/lanes/a/result", {}, {}));
  }

  std::string ref;
  std::string checkout;
};

void sweep_some(const GateSpace& space, Sweep sweep, std::size_t sample,
                const std::function<void(const Struck&)>& check) {
  const auto extent = variable("LANEKEEP_TEST_EVERY_POINT");
  if (!extent.empty() && extent != "landing") sweep.only = nullptr;
  sweep.sample = extent.empty() ? sample : 0;
  sweep.seed = 1 + static_cast<unsigned>(sweep.fault);
  ::testing::Test::RecordProperty("points", static_cast<int>(sweep_faults(space, sweep, check)));
}

bool is_of_the_landing(const std::string& call) {
  return (contains(call, "/.git/") && !contains(call, "/objects/")) || contains(call, "/commits") ||
         contains(call, "/audit.jsonl");
}

class CommitFaults : public ::testing::TestWithParam<std::tuple<Landed, Fault>> {};
INSTANTIATE_TEST_SUITE_P(
    , CommitFaults,
    ::testing::Combine(::testing::Values(Landed::kInPlace, Landed::kWorktree, Landed::kVmResult),
                       ::testing::Values(Fault::kFullOnce, Fault::kFullFromThenOn, Fault::kKillProgram,
                                         Fault::kKillGroup, Fault::kKillAll, Fault::kKillCaller)),
    [](const auto& row) {
      const auto where = static_cast<std::size_t>(std::get<0>(row.param));
      return kNamesOfLanded.at(where) + name_of_fault(std::get<1>(row.param));
    });

TEST_P(CommitFaults, LeaveGitUsableAndTheCommandRepeatable) {
  const auto where = std::get<0>(GetParam());
  const auto fault = std::get<1>(GetParam());
  const FaultSpace space(where);
  const auto commits = concat("git rev-list --count ", space.ref);
  const auto staged = concat("git -C ", space.checkout, " diff --cached --name-only");
  const std::string mine = where == Landed::kWorktree ? "" : "staged\n";
  sweep_some(
      space, {.command = kLand, .fault = fault, .only = is_of_the_landing}, where == Landed::kInPlace ? 3 : 1,
      [&](const Struck& struck) {
        // Before any other `lane` command: if the branch has moved, the next `git commit` reverts nothing.
        const bool moved = space.sh(commits).out == "2\n";
        if (moved) {
          EXPECT_EQ(space.ok(staged), mine);
        }
        EXPECT_TRUE(moved || struck.ran.status != 0);
        EXPECT_FALSE(moved && contains(struck.ran.err, "nothing was committed"));
        if (fault == Fault::kKillAll) {
          // As after the restart that follows a power cut.
          space.ok(
              "find .git ../state \\( -name '*.lock' -o -path '*/commits/*' \\) -exec touch -d @1000000000 "
              "{} +");
        } else {
          EXPECT_EQ(space.ok(kLocks), "");
        }
        EXPECT_THAT(space.sh(kLand), Exits(0));
        EXPECT_EQ(space.ok(concat(
                      kLocks, "; ", commits, "; git show ", space.ref, ":README.md ", space.ref, ":new; ",
                      staged, "; lane log a --verify >&2; git fsck --no-dangling >&2; ls ../state/commits")),
                  "2\nsample\ntwo\nx\n" + mine);
        EXPECT_EQ(space.json("lane show a --json")["state"], "completed");
        EXPECT_EQ(space.ok(R"(grep -c '"type":"commit"' ../state/lanes/a/audit.jsonl)"), "1\n");
      });
}

class GateFaults : public ::testing::TestWithParam<Fault> {};
INSTANTIATE_TEST_SUITE_P(, GateFaults,
                         ::testing::Values(Fault::kFullOnce, Fault::kFullFromThenOn, Fault::kKillGroup),
                         [](const auto& row) { return name_of_fault(row.param); });

TEST_P(GateFaults, LeaveTheRepositoryAloneAndEitherGateRepeatable) {
  const FaultSpace space(Landed::kInPlace);
  const auto state = concat(kLocks, "; git rev-parse HEAD; git ls-files --stage; git count-objects");
  for (const std::string gate :
       {"lane gate commit a --brief-met", "lane gate integration a --shadow --docs-not-needed none"}) {
    const auto before = space.ok(state);
    sweep_some(space, {.command = gate, .fault = GetParam()}, 2, [&](const Struck&) {
      EXPECT_EQ(space.ok(state), before);
      EXPECT_THAT(space.sh(gate + " && lane log a --verify"), Exits(0));
    });
    space.ok(kLand);
  }
}

TEST(CommitLocks, ThoseThatAnotherGitTakesAfterAKillStay) {
  const FaultSpace space(Landed::kInPlace);
  const auto is_of_a_lock = [](const std::string& call) {
    return call.ends_with(".lock") && !contains(call, "/gate-");
  };
  sweep_faults(space, {.command = kLand, .fault = Fault::kKillAll, .only = is_of_a_lock}, [&](const Struck&) {
    const auto theirs = space.ok(
        "cd .git; for f in HEAD.lock index.lock refs/heads/main.lock; do [ -e $f ] || { : >$f; echo .git/$f; "
        "}; done");
    space.ok("lane list");
    for (const auto& lock : split(theirs, '\n')) EXPECT_TRUE(space.exists(lock)) << lock;
    EXPECT_EQ(space.ok("find .git -name '*.lock' -size +0"), "");  // Ours, which say so.
  });
}
#endif

TEST(CommitLocks, OneOfAnotherGitStopsTheCommitAndStaysWithTheIndexAsItWas) {
  const GateSpace space;
  space.lane("a", "", "echo two >>README.md");
  space.ok("git update-index --cacheinfo 100644,$(echo mine | git hash-object -w --stdin),README.md");
  for (const std::string lock : {".git/index.lock", ".git/HEAD.lock", ".git/refs/heads/main.lock"}) {
    const auto ran = space.sh(concat("touch ", lock, "; ", kLand));
    EXPECT_THAT(ran.err, HasSubstr("nothing was committed")) << lock;
    EXPECT_EQ(space.ok(concat(kLocks, "; git show :README.md; rm ", lock)), lock + "\nmine\n");
  }
  space.ok(kLand);
}

TEST(CommitRepeated, SucceedsOnlyWithTheSameMessageWhileTheCommitStands) {
  const GateSpace space;
  space.lane("a", "", "echo x >new");
  auto first = space.json(concat(kLand, " --json"));
  first["repeated"] = true;
  EXPECT_EQ(space.json(concat(kLand, " --json")), first);
  EXPECT_THAT(space.ok(kLand), StartsWith("a is already committed as "));
  EXPECT_THAT(space.sh("lane commit a --brief-met -m Other"), Exits(1));
  EXPECT_THAT(space.sh(concat("git reset -q HEAD~; ", kLand)), Exits(1));
}

TEST(CommitOnADamagedBranch, IsAnErrorAndNotAFirstCommit) {
  const GateSpace space;
  space.lane("a", "", "echo x >new");
  space.write(".git/refs/heads/main", std::string(40, '1') + '\n');
  space.expect_only(kLand, "branch", "which git cannot read as a commit");
  EXPECT_THAT(space.sh("lane gate integration a").err, HasSubstr("which git cannot read as a commit"));
}

}  // namespace
}  // namespace lanekeep::test
