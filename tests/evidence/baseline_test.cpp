#include "evidence/baseline.hpp"

#include <fcntl.h>

#include "tests/evidence/checked.hpp"

namespace lanekeep::test {
namespace {

using evidence::Baseline;

class StoredBaseline : public ::testing::Test {
 protected:
  void SetUp() override { space.init_repo(); }

  // As a later command gets it.
  Baseline take() {
    space.settle();
    must(Baseline::take(must(git::repository_at(space.repo())), folder));
    return must(Baseline::load(folder));
  }
  [[nodiscard]] UniqueFd output() const {
    return must(open_file(space.root() + "/out", O_WRONLY | O_CREAT | O_TRUNC));
  }
  [[nodiscard]] std::string content(const Baseline& baseline, const std::string& path) const {
    const auto written = baseline.write_content(path, output().get());
    return written ? space.read("../out") : written.error().message;
  }
  void expect_patch_replays(const std::string& script) {
    const auto baseline = take();
    space.ok("cp -a . ../copy\n" + script);
    const auto before = space.listing("../copy");
    must(baseline.write_patch(must(baseline.compare()).changes, space.repo(), output().get()));
    space.ok("cd ../copy; git apply ../out");
    EXPECT_EQ(space.listing("../copy"), space.listing("."));
    space.ok("cd ../copy; git apply -R ../out");
    EXPECT_EQ(space.listing("../copy"), before);
  }

  Checked space;
  AsIn environment{space};
  std::string folder = space.root() + "/state/baseline";
};

TEST_F(StoredBaseline, KeepsPrivatelyWhatGitCouldNotGiveBackAndNoMore) {
  space.ok(
      "echo dirty >>README.md; echo loose >loose; ln -s target link; echo staged >staged; git add staged;"
      "echo .env >>.git/info/exclude; echo secret >.env");
  const auto baseline = take();
  EXPECT_EQ(space.ok("find ../state -printf '%y%m\\n' | sort -u"), "d700\nf600\n");
  EXPECT_EQ(space.ok("ls ../state/baseline/content | wc -l"), "3\n");
  EXPECT_THAT(baseline.paths(),
              ElementsAre(".gitignore", "README.md", "link", "loose", "src/main.c", "staged"));
  EXPECT_EQ(baseline.head() + "\n", space.ok("git rev-parse HEAD"));
  space.ok("rm -r README.md loose link staged src .env");
  EXPECT_EQ(content(baseline, "README.md"), "sample\ndirty\n");
  EXPECT_EQ(content(baseline, "loose"), "loose\n");
  EXPECT_EQ(content(baseline, "link"), "target");
  EXPECT_EQ(content(baseline, "staged"), "staged\n");
  EXPECT_THAT(content(baseline, "src/main.c"), StartsWith("int main"));
  EXPECT_THAT(content(baseline, ".env"), HasSubstr("no copy of .env was kept"));
  EXPECT_THAT(content(baseline, "never"), HasSubstr("no file at never"));
}

TEST_F(StoredBaseline, KeepsAFileWhoseFilterLeavesItsSizeAlone) {
  space.ok(
      "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m';"
      "echo 'secret filter=rot' >src/.gitattributes; echo plain >src/secret; git add -A; git commit -qm x");
  const auto baseline = take();
  space.ok("echo plain >src/secret");
  EXPECT_TRUE(must(baseline.is_unchanged("src/secret")));
  space.ok("echo cynva >src/secret");
  EXPECT_FALSE(must(baseline.is_unchanged("src/secret")));
  EXPECT_EQ(content(baseline, "src/secret"), "plain\n");
}

TEST_F(StoredBaseline, AForgedObjectIsNotTakenForTheOriginal) {
  const auto baseline = take();
  space.ok(R"(object() { echo .git/objects/$(echo $1 | sed 's|..|&/|'); }; echo forged >README.md
              cp -f $(object $(git hash-object -w README.md)) $(object $(git rev-parse :README.md)))");
  EXPECT_THAT(described(must(baseline.compare()).changes), ElementsAre("modified README.md"));
  EXPECT_THAT(content(baseline, "README.md"), HasSubstr("missing or damaged"));
}

TEST_F(StoredBaseline, KnowsWhatIsUnchangedWithoutFollowingASymlink) {
  const auto baseline = take();
  space.ok("echo sample >README.md; chmod +x .gitignore; echo >new; mv src ../src; ln -s ../src src");
  for (const auto* path : {"README.md", "never", "never/below"})
    EXPECT_TRUE(must(baseline.is_unchanged(path))) << path;
  for (const auto* path : {".gitignore", "new", "src", "src/main.c"})
    EXPECT_FALSE(must(baseline.is_unchanged(path))) << path;
  EXPECT_THAT(error_of(baseline.is_unchanged("../src/main.c")), HasSubstr("not a path within"));
}

TEST_F(StoredBaseline, IgnoresByTheRulesFromBefore) {
  space.ok(
      "printf '*.o\\n!keep.o\\ncache/\\n' >src/.gitignore; echo >src/tracked.o; git add -f src; rm "
      "src/tracked.o");
  const auto baseline = take();
  space.ok("echo '*' >.gitignore");
  for (const auto* path : {"build/a", "build/x/y", "src/a.o", "src/new/cache/f"})
    EXPECT_TRUE(baseline.ignores(path)) << path;
  for (const auto* path : {"a.o", "build", "src/keep.o", "src/tracked.o", "README.md"})
    EXPECT_FALSE(baseline.ignores(path)) << path;
  const auto scopes = baseline.ignore_scopes();
  ASSERT_EQ(scopes.size(), 1);
  EXPECT_EQ(scopes[0].files.back().folder, "src");
}

TEST_F(StoredBaseline, AnOverlayIsJudgedApartFromTheWorkTree) {
  space.ok(
      "mkdir docs old; for f in docs/a docs/b old/c same moved plain; do echo $f >$f; done; git add -A; git "
      "commit -qm x");
  const auto baseline = take();
  space.ok(
      "cp -a . ../copy; echo operator >>src/main.c; echo operator >same; git commit -qam meanwhile;"
      "mkdir -p ../result/src ../result/build ../result/plain; cd ../result; echo lane >src/main.c; echo "
      "same >same;"
      "echo moved >there; echo file >docs; echo x >plain/x; echo >build/o");
  const evidence::Overlay overlay{space.root() + "/result", {"moved", "docs/a", "old", "same", "never"}};
  const auto findings = must(baseline.compare(overlay));
  EXPECT_THAT(findings.git_reasons, IsEmpty());
  EXPECT_THAT(described(findings.changes),
              ElementsAre("added docs", "deleted docs/a", "deleted docs/b", "deleted old/c", "deleted plain",
                          "added plain/x", "modified src/main.c", "renamed moved>there"));
  EXPECT_THAT(described(findings.ignored), ElementsAre("added build/o"));
  must(baseline.write_patch(findings.changes, overlay.root, output().get()));
  EXPECT_EQ(space.ok("cd ../copy; git apply ../out; cat src/main.c docs there"), "lane\nfile\nmoved\n");
  space.ok("mkdir ../result/src/.git");
  EXPECT_THAT(must(baseline.compare(overlay)).git_reasons, ElementsAre("new nested repository src"));
}

TEST_F(StoredBaseline, ThePatchRunsFromItAndAppliesBothWays) {
  space.ok(
      R"(for f in gone moved runs kind emptied 'a b'; do echo "$f" >"$f"; done; seq 100 >long; : >empty; printf end >open
              head -c 3000 /dev/urandom >binary; ln -s a link; git add -A; git commit -qm x; echo dirty >>README.md; echo loose >loose)");
  expect_patch_replays(
      R"sh(echo more >>README.md; rm gone loose empty; mv moved 'src/m oved'; chmod +x runs 'src/m oved'; ln -sf x kind
      : >emptied; : >hollow; echo x >>'a b'; sed -i 's/^50$/fifty/; s/^90$/-- x/' long; printf ing >>open; ln -sfn b link
      head -c 200000 /dev/urandom >binary; printf '\0' >nul; printf 'dos\r\n' >dos; echo x >"$(printf 'q"\\\n\377\tz')")sh");
  EXPECT_THAT(space.read("../out"), HasSubstr(" sample\n dirty\n+more\n"));
}

TEST_F(StoredBaseline, ALargeFileIsPatchedInPieces) {
  space.ok("yes | head -c 17000000 >large; git add large; git commit -qm x");
  expect_patch_replays("echo more >>large");
}

TEST_F(StoredBaseline, APatchNamesWhatItCannotCarryAndHasTheRest) {
  const auto baseline = take();
  space.ok("truncate -s 100G huge; mkfifo fifo; echo >small");
  const auto written = baseline.write_patch(must(baseline.compare()).changes, space.repo(), output().get());
  EXPECT_THAT(error_of(written), HasSubstr("leaves out 1 file, starting with huge: it is over 1 GiB"));
  EXPECT_EQ(space.ok("git apply --numstat ../out"), "1\t0\tsmall\n");
}

TEST_F(StoredBaseline, APartKnowsItsPathsAndLoadsNoOtherFolder) {
  space.ok(R"(for n in $(seq 40); do mkdir -p "f$n/in/deep" "f$n.x"; echo $n >f$n/in/a; done
              echo b >f7/in/b; echo c >f7/in/c; chmod 600 f7/in/b; chmod 644 f7/in/a f7/in/c; chmod 710 f7/in)");
  take();
  const auto part = must(Baseline::load_around(folder, {"f2"}, {"f7/in/b", "absent/file"}));
  for (const auto& [path, permissions] :
       {std::pair{"f7/in", 0710U}, {"f7/in/a", 0644U}, {"f7/in/b", 0600U}, {"f7/in/c", 0644U}}) {
    EXPECT_EQ(must(part.access_of(path)).permissions, permissions) << path;
  }
  EXPECT_EQ(content(part, "f7/in/b"), "b\n");
  EXPECT_TRUE(part.had_folder("f2/in/deep"));
  for (const auto* path : {"f7/in/deep", "f2.x", "f20", "src"}) EXPECT_FALSE(part.had_folder(path)) << path;
  EXPECT_FALSE(part.compare());
}

TEST_F(StoredBaseline, OneThatIsCutOrNewerIsRefused) {
  take();
  const auto whole = space.read(folder + "/snapshot");
  for (std::size_t size = 0; size < whole.size(); size += 37) {
    must(write_file(folder + "/snapshot", whole.substr(0, size)));
    EXPECT_FALSE(Baseline::load(folder)) << size;
    // A part need not reach the damage, but must not read past the end.
    (void)Baseline::load_around(folder, {"src"}, {"README.md"});
  }
  must(write_file(folder + "/snapshot", "lanekeep-baseline 3\n"));
  EXPECT_THAT(error_of(Baseline::load(folder)), HasSubstr("another version"));
}

}  // namespace
}  // namespace lanekeep::test
