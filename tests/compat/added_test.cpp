// The formats that release 0.2.0 added or changed, opened by today's programs.
#include "broker/sign_in.hpp"
#include "evidence/tree/stored.hpp"
#include "image/builder/oci.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "tests/compat/fixture.hpp"

namespace lanekeep::test {
namespace {

class Added : public ::testing::Test, protected Fixture {
 protected:
  Added() : Fixture("0.2.0") {}

  // Returns what `script` prints in that repository. First, with `version` in the stored `file` replaced by a
  // later one, it must be refused. That also shows that the script opens the file.
  std::string opened(const std::string& repository, const std::string& file, const std::string& version,
                     const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    const auto path = concat(space.root(), "/srv/", trim(ok("cd ..; ls -d " + file)));
    const auto text = space.read(path);
    auto later = text;
    later.at(text.find(version) + version.size() - 1) = '9';
    space.write(path, later);
    const auto refused = sh(concat("cd ../more/", repository, "; ", script));
    EXPECT_THAT(refused.out + refused.err, ::testing::ContainsRegex("newer lanekeep|not 9; upgrade")) << file;
    space.write(path, text);
    return ok(concat("cd ../more/", repository, "; ", script));
  }
};

TEST_F(Added, CommitsOfAPrivateGitLand) {
  EXPECT_EQ(opened("copies", "state/lanes/private/commits/index", "lanekeep commits 1",
                   "lane commit private --keep-commits --brief-met >&2; git log --format=%s ..lane/private"),
            "Add two\nAdd one\n");
}

TEST_F(Added, ResultOfACopyIsAppliedAndUndone) {
  EXPECT_EQ(opened("copies", "state/lanes/private/result/index", "lanekeep stored result 1",
                   "lane apply private >&2; tail -n 1 src/main.c; lane undo private >&2; git status -s"),
            "// two\n");
}

TEST_F(Added, ParkedFileComesBack) {
  EXPECT_FALSE(space.exists("../srv/state/lanes/private/copy/files/tree/large"));
  EXPECT_EQ(opened("copies", "state/lanes/private/copy/parked", "lanekeep parked 1",
                   "tree=$(lane path private); wc -c <$tree/large"),
            "4194304\n");
}

TEST_F(Added, InventoriesAreReadAndTheSpareIsTaken) {
  for (const auto& file :
       split(ok("cd ..; ls state/spares/*/inventory state/lanes/private/copy/files/inventory"), '\n'))
    EXPECT_NE(must(evidence::load_snapshot(concat(space.root(), "/srv/", file))).folder("src"), nullptr)
        << file;
  EXPECT_EQ(ok("cd ../more/copies; lane run --copy --read-only -- cat src/main.c; ls /srv/state/spares"),
            "int main;\n");
}

TEST_F(Added, UndoBringsBackAnIgnoredFile) {
  EXPECT_EQ(opened("ignored", "state/lanes/ignored/left", "lanekeep left 3",
                   "lane undo ignored >&2; cat .env docs/manual.md"),
            "mine\nmanual\n");
}

TEST_F(Added, UndoneWorkIsRedone) {
  ok("lane discard apart --force");  // It owns some of the same paths.
  EXPECT_EQ(opened("../repo", "state/lanes/undone/undone/*/*/step", "lanekeep undo step 1",
                   "test ! -e stray; lane redo undone >&2; ls stray"),
            "stray\n");
}

TEST_F(Added, CheckpointsAreListedAndRewoundTo) {
  EXPECT_EQ(opened("turns", "state/lanes/turns/turns/1", "lanekeep checkpoint 1",
                   "lane rewind turns --to 1 >&2; cat count"),
            "1\n");
  EXPECT_EQ(ok("lane timeline turns --json | jq -c '[.turns[].usage.output_tokens]'"), "[0,1,1]\n");
}

TEST_F(Added, SignInAndSettingsServeTheNextLane) {
  const auto sign_in = must(broker::SignIn::parse(space.read("../srv/state/sign-ins/codex")));
  EXPECT_EQ(sign_in.refresh_token, "made-up-refresh");
  EXPECT_EQ(sign_in.fields, (Environment{{"ChatGPT-Account-ID", "1"}}));
  for (const auto* file : {"state/sign-ins/codex", "home/.config/lanekeep/config.jsonc"}) {
    EXPECT_THAT(opened("links", file, "\"version\": 1", "PATH=/srv/more/bin:$PATH lane codex -- exec"),
                StartsWith("mine lanekeep-placeholder"));
  }
}

TEST_F(Added, IntentsVouchForLinesThatTheRegistryHasLost) {
  const std::string read = "lane log idle --verify >&2; lane log idle";
  const auto whole = ok(read);
  ok(R"sh(python3 -c 'import sqlite3
with sqlite3.connect("../state/registry.db") as db:
    db.execute("UPDATE lanes SET audit_head = ?, audit_length = 0 WHERE name = ?", ["", "idle"])')sh");
  EXPECT_EQ(opened("../repo", "state/lanes/idle/audit.intents", "1", read), whole);
  EXPECT_THAT(sh("rm ../state/lanes/idle/audit.intents; " + read), Not(Exits(0)));
}

TEST_F(Added, LinkThatIsNoLongerGrantedLeavesTheHome) {
  ok("test -L ../state/lanes/links/home/tool; cd ../more/links; lane resume links -- sh -c 'test ! -L "
     "~/tool'");
}

TEST_F(Added, ProofIsVerified) {
  EXPECT_THAT(ok("cd ../more/proof; lane verify HEAD^.. --key ../key.pub --require network"),
              HasSubstr("PASS: 1 commit covered"));
}

// The engine that had the container is long gone, so a script stands for its client.
TEST_F(Added, ContainerThatWasLeftIsReapedAndItsCheckpointIsKept) {
  ok("sed -i s/$(cat /proc/sys/kernel/random/boot_id)/earlier-boot/g ../state/containers/*.json");
  space.write("../srv/more/bin/docker", "#!/bin/sh\necho \"$DOCKER_HOST $1\" >>/srv/asked\n");
  EXPECT_EQ(opened("container", "state/containers/*.json", R"("version": 1)",
                   "chmod +x ../bin/docker; PATH=/srv/more/bin:$PATH lane reap >&2; cat /srv/asked"),
            "unix:///srv/docker.sock rm\n");
  EXPECT_EQ(ok("ls ../state/containers"), "");
  const auto checkpoint = must(transfer::load_result(space.root() + "/srv/state/lanes/container/result"));
  EXPECT_EQ(space.read(checkpoint.root + "/saved"), "saved\n");
  EXPECT_THAT(sh("lane diff container").err, HasSubstr("`lane resume container -- true` judges its work"));
}

TEST_F(Added, ImageFromAnOciImageIsListedWholeAndItsRootIsReused) {
  auto manifest = stored("more/oci/image.json");
  for (const auto* unlisted : {"flags", "key", "interior"}) manifest.at("oci").erase(unlisted);
  const auto listed = ok(R"(export LANEKEEP_CACHE=/srv/cache; mkdir -p ../cache/images
                            cp -r ../more/oci ../cache/images/oci-0; lane image list --json | jq '.[0]')");
  expect_all_of(manifest, must(parse_json(listed)));
  const auto root = must(image::load_root(space.root() + "/srv/more/oci/root"));
  EXPECT_EQ(root.digest, manifest.at("oci").at("digest").get<std::string>());
  EXPECT_EQ(root.interior.environment.at("FLAVOUR"), "mint");
}

TEST_F(Added, JournalOfAnUndoThatWasCutShortIsSettled) {
  EXPECT_FALSE(space.exists("../srv/more/journal/docs/manual.md"));
  EXPECT_EQ(opened("journal", "state/journals/*/plan", "lanekeep journal 3",
                   "lane undo journal >&2; git status -s; cat docs/manual.md"),
            "manual\n");
}

TEST_F(Added, NoteOfACommitThatWasCutShortIsSettled) {
  EXPECT_TRUE(space.exists("../srv/more/note/.git/index.lock"));
  EXPECT_THAT(opened("note", "state/commits/note", "1", "lane list --json"), HasSubstr("committed as"));
  EXPECT_FALSE(space.exists("../srv/more/note/.git/index.lock"));
}

}  // namespace
}  // namespace lanekeep::test
