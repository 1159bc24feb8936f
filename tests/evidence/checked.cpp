#include "tests/evidence/checked.hpp"

#include <thread>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::test {
namespace {

std::string newest_git() { return variable("LANEKEEP_TEST_NEW_GIT"); }

Strings described_json(const Json& changes) {
  Strings lines;
  for (const auto& change : changes) {
    lines.push_back(concat(
        change.value("kind", ""), ' ', change.value("old_path", ""), change.contains("old_path") ? ">" : "",
        change.value("path_hex", change.value("path", "")), change.contains("flag") ? "!" : ""));
  }
  return lines;
}

Report report_of(const Captured& ran) {
  const auto json = must(parse_json(ran.out));
  const auto& verdict = json.at("verdict");
  EXPECT_EQ(verdict.at("code").get<int>(), ran.status);
  return {ran.status,
          verdict.at("reasons"),
          described_json(json.at("changes")),
          described_json(json.at("ignored")),
          json.at("unexamined"),
          join(verdict.at("notes"), "\n")};
}

void replace_environment(const Environment& environment) {
  for (const auto& [name, value] : current_environment()) ::unsetenv(name.c_str());
  for (const auto& [name, value] : environment) ::setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace

AsIn::AsIn(const Workspace& space) { replace_environment(space.environment); }
AsIn::~AsIn() { replace_environment(saved_); }

Checked::Checked(Git git, User user) : Workspace(user) {
  if (git == Git::kNewest && !newest_git().empty())
    environment["PATH"].insert(0, parent_of(newest_git()) + ":");
  environment["BEFORE"] = root() + "/before.json";
  write(home() + "/.gitconfig",
        "[protocol \"file\"]\nallow = always\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n"
        "[core]\nfsync = none\n");
}

void Checked::settle() const {
  const auto tick = std::chrono::milliseconds(35);
  std::this_thread::sleep_for(tick);
  lane("git update-index -q --refresh --force-write-index || true");
  std::this_thread::sleep_for(tick);
}

void Checked::snapshot(const std::string& options) const {
  ok(concat("lane-evidence snapshot ", options, ' ', tree, " >\"$BEFORE\""));
}

void Checked::lane(const std::string& script) const { ok(concat("cd ", tree, '\n', script)); }

Report Checked::check(const std::string& options) const {
  return check_without_snapshot("--before \"$BEFORE\" " + options);
}

Report Checked::check_without_snapshot(const std::string& options) const {
  return report_of(sh(concat("lane-evidence check --json ", options, ' ', tree, " write '**'")));
}

Report Checked::after(const std::string& script) const {
  snapshot();
  lane(script);
  return check();
}

std::string Checked::listing(const std::string& folder) const {
  return ok(concat("cd ", shell_quote(folder), R"(; export LC_ALL=C
    find . -name .git -prune -o -type l -printf '%p -> %l\n' -o -type f -perm -100 -printf '%p runs\n' | sort
    find . -name .git -prune -o -type f -exec cksum {} + | sort)"));
}

void ForEachGit::SetUp() {
  if (GetParam() == Git::kSystem || !newest_git().empty()) return;
  ASSERT_FALSE(in_ci()) << "LANEKEEP_TEST_NEW_GIT is not set";
  GTEST_SKIP() << "LANEKEEP_TEST_NEW_GIT is not set";
}

const std::vector<Shape>& shapes() {
  const std::string again = "git add -A; git commit -qm again;";
  const std::string away = "mkdir -p far/away; echo far >far/away/file;" + again;
  const std::string crlf = "printf 'one\\r\\ntwo\\r\\n' >src/main.c; printf 'one\\r\\ntwo\\n' >README.md;";
  static const std::vector<Shape> kShapes{
      {"Plain", "true"},
      {"Unborn", "rm -rf .git; git init -q"},
      {"Detached", "git checkout -q --detach"},
      {"Packed", "git tag -am v1 v1; git gc -q"},
      {"Linked", "git worktree add -q -b lane ../linked", "../linked"},
      {"SeparateGitFolder", "git init -q --separate-git-dir ../apart"},
      {"Submodule",
       "git clone -q . ../origin; git rm -rq src; git submodule -q add ../origin src;"
       "(cd src; git mv src/main.c .; git commit -qm up);" +
           again},
      {"Shallow", away + "git clone -q --depth 1 file://$PWD ../clone", "../clone"},
      {"Partial",
       away + "git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse file://$PWD "
              "../clone;"
              "git -C ../clone sparse-checkout set src",
       "../clone"},
      {"Alternates", "git clone -q --shared . ../clone", "../clone"},
      {"Sparse", away + "git sparse-checkout set src"},
      {"SparseIndex", away + "git sparse-checkout set --sparse-index src"},
      {"SplitIndex", "for i in $(seq 200); do echo $i >f$i; done;" + again +
                         "git config splitIndex.maxPercentChange 100; git update-index --split-index;"
                         "git rm -q f1*; echo more >>README.md; echo new >f55x;" +
                         again},
      {"ManyFiles",
       "git config feature.manyFiles true; git config index.threads 2; rm .git/index; git reset -q; git "
       "status -s"},
      {"Sha256", "rm -rf .git; git init -q --object-format=sha256;" + again},
      {"Reftable", "rm -rf .git; git init -q --ref-format=reftable;" + again, ".", true},
      {"LinkedReftableSha256",
       "rm -rf .git; git init -q --ref-format=reftable --object-format=sha256;" + again +
           "git worktree add -q -b lane ../linked",
       "../linked", true},
      {"WorktreeConfig", "git config extensions.worktreeConfig true; git config --worktree core.abbrev 12"},
      {"Lfs", "git lfs install --skip-repo; git lfs track '*.c'; seq 500 >src/main.c;" + again},
      {"IntentToAdd", "echo soon >soon; git add -N soon"},
      {"AutoCrlf", "git config core.autocrlf true;" + crlf + again},
      {"TextAuto",
       "echo '* text=auto' >.gitattributes; for i in $(seq 320); do echo $i >f$i; done;" + crlf + again},
  };
  return kShapes;
}

void ForEachShape::SetUp() {
  if (std::get<1>(GetParam()) == Git::kNewest && newest_git().empty()) {
    ASSERT_FALSE(in_ci()) << "LANEKEEP_TEST_NEW_GIT is not set";
    GTEST_SKIP() << "LANEKEEP_TEST_NEW_GIT is not set";
  }
  space.init_repo();
  space.ok(shape().script);
  space.tree = shape().tree;
  space.settle();
}

std::vector<ForEachShape::ParamType> shapes_and_gits(const std::vector<Git>& gits) {
  std::vector<ForEachShape::ParamType> all;
  for (std::size_t i = 0; i < shapes().size(); ++i) {
    for (const auto git : shapes()[i].needs_newest_git ? std::vector{Git::kNewest} : gits)
      all.emplace_back(i, git);
  }
  return all;
}

std::string name_of_shape(const ::testing::TestParamInfo<ForEachShape::ParamType>& info) {
  return shapes()[std::get<0>(info.param)].name +
         (std::get<1>(info.param) == Git::kNewest ? "_NewestGit" : "");
}

Strings described(const std::vector<evidence::Change>& changes) {
  Strings lines;
  for (const auto& change : changes) {
    lines.push_back(concat(to_text(change.kind), ' ', change.old_path, change.old_path.empty() ? "" : ">",
                           change.path, change.flag.empty() ? "" : "!"));
  }
  return lines;
}

}  // namespace lanekeep::test
