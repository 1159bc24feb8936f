// Each condition of the commit gate, broken alone.
#include "common/secrets/file_names.hpp"
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kGate = "lane gate commit a --brief-met";

struct Breach {
  std::string name;
  std::string before;  // The operator's script, before the lane.
  std::string work;    // The lane's, after it has written src/new.c.
  std::string after;   // The operator's again.
  std::string id;
  std::string message;
  std::string remedy;  // A script that ends in the gate passing.
};

// The tokens are made up, and are put together in the lane.
std::vector<Breach> breaches() {
  const std::string gate = kGate;
  return {
      {"CommandFailed", "", "exit 7", "", "verdict", "a failed with exit status 7"},
      {"GitBoundary", "", "git commit -m x || true", "", "verdict", "Git boundary violation"},
      {"Superseded", "", "", "lane run -- touch src/other.c", "verdict", "superseded by"},
      {"EditedAuditLog", "", "", "sed -i 1s/start/begin/ ../state/lanes/a/audit.jsonl", "verdict",
       "cannot be trusted"},
      {"NoDiff", "", "rm src/new.c", "", "diff", "changed nothing"},
      {"EditedSince", "", "", "echo more >>src/new.c", "diff",
       "changed since they were checked, first at src/new.c", "echo good >src/new.c; " + gate},
      {"ModeChangedSince", "", "", "chmod +x src/new.c", "diff", "changed since they were checked"},
      {"DeletedFileIsBack", "", "rm src/main.c", "echo new >src/main.c", "diff", "first at src/main.c"},
      {"PatchEditedToMatch", "", "", "sed -i s/good/evil/ src/new.c ../state/lanes/a/changes.patch", "diff",
       "is not the patch that the audit log records"},
      {"Unowned", "", "echo x >>README.md", "", "owned", "a does not own README.md"},
      {"AlreadyDirty", "echo earlier >>src/main.c", "echo later >>src/main.c", "", "dirty",
       "add --accept src/main.c", gate + " --accept ./src/main.c"},
      {"LeftByAFailedLane", "! lane run -- sh -c 'echo x >src/left.c; false'", "echo y >>src/left.c", "",
       "dirty", "already dirty when the lane began: src/left.c"},
      {"NewerCommit", "", "echo x >>src/main.c",
       "cp src/main.c ../m; echo y >src/main.c; git commit -qm y src/main.c; cp ../m src/main.c", "branch",
       "has newer commits at src/main.c"},
      {"MergeUnderWay", "git switch -qc side; git commit -q --allow-empty -m s; git switch -q main", "",
       "git merge -q --no-ff --no-commit side", "branch", "a merge is under way"},
      {"Token", "", "printf 'int x;\\nghp_%s\\n' 0123456789abcdefghij0123456789abcdef >src/key.c", "",
       "artifacts", "src/key.c:2 holds a GitHub token", gate + " --allow-file src/key.c"},
      {"PrivateKey", "ssh-keygen -q -t ed25519 -N '' -f build-key; mkdir build; mv build-key* build",
       "cp build/build-key src/notes", "", "artifacts", "src/notes:1 holds a PEM block"},
      {"RedactedByPolicy", "", "echo ACME-1234 >src/id", "", "artifacts", "src/id:1 holds a secret"},
      {"EnvironmentFile", "", "echo A=1 >src/.env", "", "artifacts", "src/.env is an environment file"},
      {"OversizedBinary", "", "head -c 5300000 /dev/zero >src/blob", "", "artifacts",
       "src/blob is a binary of"},
      {"PendingFinding", "", "", "echo 'It leaks.' >../f; lane approve correction ../f --about a --ask",
       "approvals", "lane approve correction", "lane approve correction ../f --deny; " + gate},
      {"TestsFail", "", "echo bad >src/new.c", "", "tests", "`grep good src/new.c` exited 1"},
      {"TestsPassOnlyWithADirtyFile", "echo good >src/extra", "ln -sf extra src/new.c", "", "tests",
       "exited 2", gate + " --accept src/extra"},
      {"SecondCommit", "", "", "lane commit a --brief-met -m one; git reset -q HEAD~", "plan",
       "its plan allows 1 commit"},
  };
}

class CommitGateCondition : public ::testing::TestWithParam<Breach> {};
INSTANTIATE_TEST_SUITE_P(, CommitGateCondition, ::testing::ValuesIn(breaches()),
                         [](const auto& row) { return row.param.name; });

TEST_P(CommitGateCondition, BrokenAloneStopsTheCommitWithItsOwnMessage) {
  const auto& [name, before, work, after, id, message, remedy] = GetParam();
  const GateSpace space;
  space.ok(before);
  space.lane("a", "--own src", "echo good >src/new.c; " + work,
             R"("tests": ["true", "grep good src/new.c"], "redact": "ACME-[0-9]+")");
  space.ok(after);
  const std::string state = "git rev-parse HEAD; git count-objects; git ls-files --stage";
  const auto untouched = space.ok(state);
  space.expect_only("lane commit a --brief-met -m text", id, message);
  EXPECT_EQ(space.ok(state), untouched);
  space.ok(remedy);
}

TEST(CommitGate, PrintsAChecklistAndWaitsForTheOperatorsWord) {
  const GateSpace space;
  space.lane("a", "--brief 'Add a file'", "echo x >new");
  space.expect_only("lane gate commit a", "brief", "add --brief-met");
  const auto checklist = space.ok(kGate);
  EXPECT_THAT(checklist, StartsWith("ok      the lane has stopped\n"));
  EXPECT_THAT(checklist, ::testing::EndsWith("PASS: a may be committed\n"));
  EXPECT_EQ(
      space.ok("lane log a --verify >&2; lane log a --json | jq -j 'select(.type == \"gate\") | .passed'"),
      "falsetrue");
}

TEST(CommitGate, WaitsForTheLaneAndForAnotherThatWouldBeBlamed) {
  const GateSpace space;
  space.lane("a", "--own src", "echo x >src/new");
  const auto running = space.start_idle("--name b --own docs");
  space.expect_only("lane gate commit b --brief-met", "stopped", "b is still running");
  space.expect_only(kGate, "branch", "b is running, and would be blamed");
}

TEST(CommitGate, AnAcceptedFileMustHaveBeenDirtyAndBeAsItWas) {
  const GateSpace space;
  space.ok("echo earlier >src/old; echo earlier >outside");
  space.lane("a", "--own src", "echo x >src/new");
  space.expect_only(concat(kGate, " --accept src/olf"), "dirty", "was not a dirty file");
  space.expect_only(concat(kGate, " --accept outside"), "owned", "does not own outside");
  space.expect_only(concat(kGate, " --accept ../a.json"), "diff", "cannot be committed");
  space.ok("echo later >>src/old");
  space.expect_only(concat(kGate, " --accept src/old"), "diff", "src/old has changed since the lane began");
}

TEST(CommitGate, ASecretThatWasCommittedBeforeIsNotTheLanes) {
  const GateSpace space;
  space.ok(
      "printf 'ghp_%s\\n' 0123456789abcdefghij0123456789abcdef >fixture; git add .; git commit -qm fixture");
  space.lane("a", "", "echo more >>fixture");
  space.ok(kGate);
}

TEST(CommitGate, TestsRunInAFreshLaneWithWhatIsCarriedAndWithoutKeys) {
  GateSpace space;
  space.environment["SECRET"] = "made-up-0123456789";
  space.ok("mkdir -p build/cache; echo x >build/cache/x; echo x >stray; echo x >../canary");
  const auto reach = concat("! cat ", space.root(), "/canary");
  space.write(
      "../p.json",
      concat(
          R"({"carry": "build/cache", "setup": "touch build/set-up", "tests": ["test -e new", "test ! -e stray",
      "test -e build/cache/x", "test -e build/set-up", "test -z \"$MODEL_URL\"", "touch litter", ")",
          reach, R"("],
      "secrets": {"name": "KEY", "from": "env:SECRET", "upstream": "http://127.0.0.1:9", "url_env": "MODEL_URL"}})"));
  space.ok(
      "lane approve plan ../p.json; lane run --name a --policy ../p.json -- sh -c 'test -n \"$MODEL_URL\" && "
      "touch new'");
  space.ok(concat("rm build/set-up; ", kGate));
  EXPECT_FALSE(space.exists("litter"));
  EXPECT_THAT(space.lane_folders(), ElementsAre("a"));
  EXPECT_EQ(space.ok("lane list --all --json | grep -c gate- || true; ls ../state/lanes/a | grep gate"),
            "0\ngate.log\n");
}

TEST(CommitGate, WhatFailingTestsPrintStaysText) {
  const GateSpace space;
  space.lane("a", "", R"(printf '\033[2Jwiped\n' >new)", R"("tests": "cat new; false")");
  const auto ran = space.sh(kGate);
  EXPECT_THAT(ran.err, HasSubstr("[2Jwiped"));
  EXPECT_THAT(ran.out + ran.err, Not(HasSubstr("\033")));
}

TEST(CommitGate, FilesAreProhibitedByName) {
  for (const auto* name : {".env", "a/.ENV.local", "prod.env", "a/id_ed25519", "store.p12", ".netrc"})
    EXPECT_TRUE(secrets::kind_of_secret_file(name)) << name;
  for (const auto* name : {".env.example", "id_ed25519.pub", "env.c", "ca.pem", ".env/readme"})
    EXPECT_FALSE(secrets::kind_of_secret_file(name)) << name;
}

}  // namespace
}  // namespace lanekeep::test
