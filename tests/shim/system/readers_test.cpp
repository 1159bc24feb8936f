// Our readers of config and ignore files against git's, on generated files. The seeds are fixed, or follow
// from $LANEKEEP_TEST_SEED.
#include <algorithm>
#include <random>

#include "common/git/config.hpp"
#include "common/git/ignore.hpp"
#include "common/git/ref_store.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

class Readers : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto newest = variable("LANEKEEP_TEST_NEW_GIT");
    ASSERT_FALSE(newest.empty() && in_ci()) << "LANEKEEP_TEST_NEW_GIT is not set";
    if (newest.empty()) GTEST_SKIP() << "LANEKEEP_TEST_NEW_GIT is not set";
    space.environment["PATH"].insert(0, parent_of(newest) + ':');
    space.environment["GIT_CONFIG_NOSYSTEM"] = "1";
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string one_of(const Strings& choices) { return choices[below(choices.size())]; }
  std::string some_of(const Strings& choices, std::size_t most) {
    std::string text;
    for (auto count = 1 + below(most); count > 0; --count) text += one_of(choices);
    return text;
  }

  // `path`, with some of its names cut off, misspelled or replaced by wildcards.
  std::string pattern_near(const std::string& path) {
    auto names = split(path, '/');
    if (below(3) == 0) names.resize(1 + below(names.size()));
    const auto cut = below(2) == 0 ? below(names.size()) : 0;
    names.erase(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(cut));
    for (auto& name : names) {
      if (below(4) == 0)
        name = one_of(
            {"*", "**", "***", to_upper(name), concat(name, '/'), concat('?', name.substr(1)), "[a-m]*"});
    }
    return concat(cut == 0 && path.starts_with('/') ? "/" : "", join(names, "/"),
                  one_of({"", "", "/", "/**"}));
  }

  std::string condition(const std::string& here) {
    const auto place = one_of({here, must(real_path(here))});
    const auto kind = one_of({"gitdir:", "gitdir:", "gitdir/i:", "worktree:", "worktree/i:", "GitDir:"});
    const auto choice = below(8);
    if (choice < 2) return "onbranch:" + pattern_near(one_of({"topic/one", "side/two"}));
    if (choice == 2)
      return "hasconfig:remote.*.url:" + one_of({"https://", "*//", "**/"}) + pattern_near("h.invalid/a/b");
    if (choice == 3) return kind + one_of({"~/", "./"}) + pattern_near(place.substr(space.home().size() + 1));
    return kind + pattern_near(place + one_of({"", "/.git"}));
  }

  static std::string listed(const git::Settings& settings) {
    std::string text;
    for (const auto& [key, value] : settings) text += concat(key, value ? '\n' + *value : "", '\0');
    return text;
  }

  Workspace space;

 private:
  std::mt19937_64 random_{parse_number(variable("LANEKEEP_TEST_SEED")).value_or(0)};
};

TEST_F(Readers, AnyConfigTextIsReadAsGitReadsIt) {
  const Strings pieces{"\n[Core]",
                       "\n[a \"B.\\\"c\"]",
                       "\n[a\t\"\\x\"] ",
                       "\n[Old.Style]\n",
                       "\nKey",
                       "\nk-2 = ",
                       "\n\tk=",
                       "\r\n",
                       "\r",
                       " ",
                       "\t",
                       "v",
                       "v",
                       "\"a ; b\"",
                       "\"\"",
                       "\"",
                       "\\n",
                       "\\t",
                       "\\\\",
                       "\\\n",
                       "\\q",
                       "#c",
                       ";",
                       "=",
                       "]",
                       "\xC3\xA9"};
  int valid = 0;
  for (int round = 0; round < 300; ++round) {
    const auto text = "[s] k=" + some_of(pieces, 8);
    const auto theirs = space.sh("git config --file - --list -z", text);
    const auto ours = git::parse_config(text);
    ASSERT_EQ(ours.has_value(), theirs.status == 0) << printable(text);
    if (!ours) continue;
    ++valid;
    ASSERT_EQ(listed(*ours), theirs.out) << printable(text);
  }
  EXPECT_GT(valid, 100);
  for (const std::string value : {"", "0", "-1", "+2", "1k", "0x10", "0x0", "00", "On", "NO"})
    EXPECT_EQ(git::is_true(value) ? "true\n" : "false\n",
              space.ok(concat("git -c a.b=", value, " config --bool a.b")));
}

TEST_F(Readers, AnyConditionHoldsWhereGitSaysItDoes) {
  space.ok(R"(cd; mkdir real refs-a refs-b; ln -s real link; cd real
      git init -q files; git init -q --ref-format=reftable table
      git init -q --ref-format=reftable --object-format=sha256 wide
      GIT_REFERENCE_BACKEND=files://$HOME/refs-a git init -q apart
      GIT_REFERENCE_BACKEND=reftable://$HOME/refs-b git init -q both
      git init -q pointed; mv pointed/.git ~/moved; ln -s ~/moved pointed/.git
      for name in *; do (cd $name; git commit -q --allow-empty -m first; git remote add origin https://h.invalid/a/b
        git update-ref AUTO_MERGE HEAD; git checkout -qb topic/one; git worktree add -qb side/two ../$name-linked
        for i in $(seq 5); do git tag t$i; done); done
      git -C wide-linked checkout -q --detach)");
  constexpr int kConditions = 150;
  for (int i = 0; i < kConditions; ++i)
    space.write(concat(space.home(), "/parts/", i), concat("[seen]\nn=", i, '\n'));
  std::size_t held = 0;
  for (const auto& name : must(list_folder(space.home() + "/real"))) {
    const auto here = concat(space.home(), "/link/", name);
    Strings conditions;
    std::string text = "[include]\npath = :(optional)parts/0\npath = ~/parts/1\n";
    for (int i = 0; i < kConditions; ++i) {
      text +=
          concat("[includeIf \"", conditions.emplace_back(condition(here)), "\"]\npath = parts/", i, '\n');
    }
    space.write(space.home() + "/.gitconfig", text);
    const auto enter = concat("cd ", here, "; ");
    const std::string git_folder(trim(space.ok(enter + "git rev-parse --absolute-git-dir")));
    const auto worktree = name == "pointed" ? must(real_path(here)) : "";
    Strings ours;
    for (const auto& setting :
         must(git::read_config({space.home() + "/.gitconfig"}, {git_folder, space.home(), worktree, here}))) {
      ours.push_back(conditions.at(*parse_number(*setting.value)));
    }
    Strings theirs;
    for (const auto& number : split(space.ok(enter + "git config --get-all seen.n"), '\n'))
      theirs.push_back(conditions.at(*parse_number(number)));
    EXPECT_THAT(ours, ::testing::UnorderedElementsAreArray(theirs)) << name;
    EXPECT_EQ(git::branch_of(git_folder), trim(space.ok(enter + "git branch --show-current"))) << name;
    held += theirs.size();
  }
  EXPECT_GT(held, 200U);
}

TEST_F(Readers, AnyPathSettingNamesTheFileThatGitReads) {
  space.init_repo();
  space.ok(
      "mkdir -p ~/.config/git; echo a >~/.config/git/ignore; echo b >~/there; echo c >near; touch a b c");
  const Strings paths{"~/there", "~/missing", "near", "missing", space.home() + "/there", "~root/missing"};
  for (int round = 0; round < 30; ++round) {
    std::string text = "[core]\n";
    for (auto count = below(3); count > 0; --count)
      text += concat("excludesFile = ", one_of({"", ":(optional)"}), one_of(paths), '\n');
    space.write(space.home() + "/.gitconfig", text);
    const auto ours =
        git::path_of(must(git::parse_config(text)), "core.excludesfile", space.home(), space.repo());
    EXPECT_EQ(
        read_file(path_join(space.repo(), ours.value_or(space.home() + "/.config/git/ignore"))).value_or(""),
        space.sh("git check-ignore a b c").out)
        << text;
  }
  EXPECT_EQ(git::expanded_path("~root/x", "") + '\n', space.ok("git -c a.b='~root/x' config --path a.b"));
}

TEST_F(Readers, AnyIgnoreRuleCoversWhatGitSaysItDoes) {
  space.init_repo();
  Strings files;
  for (const auto* folder : {"", "d/", "d/d/", "A/", "d/A/", "ad/"}) {
    for (const auto* name :
         {"a", "b", "B", "z", "ab", "a b", "a ", "[", "]", "-", "!", "\\", "#", "a.b", "\xC3\xA9"})
      space.write(files.emplace_back(concat(folder, name)), "");
  }
  const Strings pieces{"a",          "b",     "B",    "d",   "d/",    "A/",  "/",           "*",
                       "*",          "**",    "**/",  "/**", "?",     "[",   "]",           "-",
                       "!",          "^",     "\\",   " ",   "#",     ".",   "[a-b]",       "[z-a]",
                       "[!a]",       "[A-Z]", "[B]",  "[]]", "[a/b]", "\\/", "[[:upper:]]", "[[:punct:]]",
                       "[[:none:]]", "[[:a]", "\xC3", "\r"};
  std::size_t covered = 0;
  for (int round = 0; round < 400; ++round) {
    const auto letter_case = round % 3 == 0 ? git::LetterCase::kIgnored : git::LetterCase::kMatters;
    git::IgnoreRules rules(letter_case);
    std::string all;
    for (const std::string folder : {"", "d"}) {
      std::string text;
      for (int line = 0; line < 4; ++line)
        text += concat(one_of({"", "", "", "!"}), some_of(pieces, 4), '\n');
      must(write_file(path_join(path_join(space.repo(), folder), ".gitignore"), text));
      rules = rules.with(folder, text);
      all += concat("in ", folder, "/:\n", text);
    }
    const auto asked = space.sh(
        concat("git -c core.ignoreCase=", round % 3 == 0 ? 1 : 0, " check-ignore --no-index -z --stdin"),
        join(files, std::string(1, '\0')));
    ASSERT_LE(asked.status, 1) << asked.err;
    const auto theirs = split(asked.out, '\0');
    for (const auto& file : files)
      ASSERT_EQ(rules.cover(file, false), std::ranges::count(theirs, file) > 0)
          << file << ", round " << round << '\n'
          << all;
    covered += theirs.size();
  }
  EXPECT_GT(covered, 1000U);
}

TEST_F(Readers, ALaneWorksWhereRefsAreKeptInAnotherFolder) {
  for (const std::string format : {"files", "reftable"}) {
    const auto enter = concat("cd ~/", format, "; ");
    space.ok(concat("mkdir ~/", format, " ~/", format, "-refs; ", enter, "GIT_REFERENCE_BACKEND=", format,
                    "://$PWD-refs ",
                    "git init -q -b main; git config user.name A; git config user.email a@example.invalid; ",
                    "echo a >a; git add a; git commit -qm first; lane-evidence snapshot . >../before"));
    const auto ran =
        space.sh(enter + R"(lane run --own a -- sh -c 'git log --format=%s; git branch; echo b >>a
        "$(git --exec-path)/git" tag new || echo held')");
    EXPECT_THAT(ran, Exits(0));
    EXPECT_EQ(ran.out, "first\n* main\nheld\n");
    const auto check = enter + "lane-evidence check --before ../before . write a";
    EXPECT_THAT(space.sh(check), Exits(0));
    EXPECT_THAT(space.sh(concat(enter, "git tag new; ", check)).err, HasSubstr("ref refs/tags/new created"));
  }
}

}  // namespace
}  // namespace lanekeep::test
