// Random edits and random ignore rules, with real git as the judge. The seeds are fixed, or follow from
// $LANEKEEP_TEST_SEED.
#include <fcntl.h>

#include <random>
#include <set>

#include "common/sys/quote.hpp"
#include "evidence/baseline.hpp"
#include "tests/evidence/checked.hpp"

namespace lanekeep::test {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t round)
      : seed(parse_number(variable("LANEKEEP_TEST_SEED")).value_or(0) * 1000 + round), random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string one_of(const Strings& choices) { return choices[below(choices.size())]; }

  std::string path() {
    const Strings names{"a", "b", "a.o", "a-b", "A", "c d", "e\nf", "\xFF", "[a]", "#"};
    auto text = one_of(names);
    for (auto depth = below(3); depth > 0; --depth) text.insert(0, one_of({"a", "b", "d", "d", "e.o"}) + "/");
    return text;
  }

  // Any may fail, for want of a file or a folder.
  std::string edits(int count) {
    std::string script = "set +e; exec 2>/dev/null\n";
    while (count-- > 0) {
      script +=
          concat("p=", shell_quote("./" + path()), " q=", shell_quote("./" + path()), " n=", below(30), '\n');
      script += one_of({R"(mkdir -p "${p%/*}"; [ -L "$p" ] || echo $n >"$p")",
                        R"(mkdir -p "${p%/*}"; [ -L "$p" ] || seq $n >>"$p")",
                        R"(mkdir -p "${p%/*}"; [ -L "$p" ] || printf "\0$n" >"$p")", R"(rm -rf "$p")",
                        R"(mv -T "$p" "$q")", R"([ -f "$p" ] && chmod +x "$p")", R"(ln -sfT nowhere$n "$p")",
                        R"(touch -ch "$p")"});
      script += '\n';
    }
    return script + "true\n";
  }

  std::string rules(int count) {
    std::string text;
    while (count-- > 0) {
      text += one_of({"", "", "", "!", "/", "!/", "**/", "#"});
      for (auto names = 1 + below(2); names > 0; --names) {
        text += one_of({"a", "b", "d", "*.o", "a*", "?", "[ab]", "[!a]", "**", "*", "c d", "\\[a]", "\\#",
                        "[[:upper:]]"});
        text += names > 1 ? "/" : one_of({"\n", "\n", "/\n", " \n", "\r\n", "/**\n"});
      }
    }
    return text;
  }

  std::uint64_t seed;

 private:
  std::mt19937_64 random_;
};

using Differential = ForEachGit;
FOR_EACH_GIT(Differential);

// Git's view of the whole work tree, through an index of its own.
constexpr const char* kTreeNow = "export GIT_INDEX_FILE=~/index; rm -f ~/index; git add -A; git write-tree";

TEST_P(Differential, RandomEditsAreWhatGitSeesAndThePatchReplaysThem) {
  std::size_t seen = 0;
  for (int round = 0; round < 4; ++round) {
    Dice dice(round);
    SCOPED_TRACE(concat("seed ", dice.seed));
    const Checked space(GetParam());
    const AsIn environment(space);
    space.ok(concat("git init -q --object-format=", round % 4 == 3 ? "sha256" : "sha1", "; (", dice.edits(50),
                    "); git add -A; git commit -qm x; git update-index ",
                    round % 2 == 0 ? "--split-index" : "--index-version 4", "; (", dice.edits(8),
                    "); git add -u; (", dice.edits(8), ")"));
    if (round % 3 != 0) space.settle();
    const auto baseline =
        must(evidence::Baseline::take(must(git::repository_at(space.repo())), space.home() + "/state"));
    const std::string before(trim(space.ok(concat("cp -a . ../copy;", kTreeNow))));
    space.lane(dice.edits(30));

    const auto findings = must(baseline.compare());
    EXPECT_THAT(findings.git_reasons, IsEmpty());
    std::set<std::string> ours;
    for (const auto& change : findings.changes) {
      const bool renamed = !change.old_path.empty();
      const auto* letter = change.old_mode == 0 || renamed                     ? "A"
                           : change.new_mode == 0                              ? "D"
                           : change.kind == evidence::ChangeKind::kTypeChanged ? "T"
                                                                               : "M";
      ours.insert(letter + change.path);
      if (renamed) ours.insert("D" + change.old_path);
    }
    const auto words =
        split(space.ok(concat("git diff-tree -r -z --name-status ", before, " $(", kTreeNow, ")")), '\0');
    std::set<std::string> theirs;
    for (std::size_t i = 0; i + 1 < words.size(); i += 2) theirs.insert(words[i] + words[i + 1]);
    EXPECT_EQ(ours, theirs);
    seen += theirs.size();

    must(baseline.write_patch(findings.changes, space.repo(),
                              must(open_file(space.home() + "/patch", O_WRONLY | O_CREAT)).get()));
    space.ok(
        "cd ../copy; find . -name .git -prune -o -type d -empty -print0 | xargs -0r rmdir -p "
        "--ignore-fail-on-non-empty 2>/dev/null || true;"
        "git apply --allow-empty ~/patch");
    EXPECT_EQ(space.listing("../copy"), space.listing("."));
  }
  EXPECT_GT(seen, 20);
}

TEST_P(Differential, RandomIgnoreRulesIgnoreWhatGitDoes) {
  const Checked space(GetParam());
  const AsIn environment(space);
  Dice tree(0);
  space.ok(concat("git init -q; mkdir -p d/d a b; (", tree.edits(250), ")"));
  const auto all = split(space.ok("git ls-files -z --others"), '\0');
  ASSERT_GT(all.size(), 30);
  for (int round = 0; round < 60; ++round) {
    Dice dice(round);
    SCOPED_TRACE(concat("seed ", dice.seed));
    for (const auto* file : {"/.gitignore", "/d/.gitignore", "/.git/info/exclude"}) {
      must(write_file(space.repo() + file, dice.rules(3)));
    }
    const auto theirs =
        split(space.ok(concat("git config core.ignoreCase ", round % 4 == 0 ? "true" : "false",
                              "; git ls-files -z --others --exclude-standard")),
              '\0');
    const auto baseline =
        must(evidence::Baseline::take(must(git::repository_at(space.repo())), space.home() + "/state"));
    ASSERT_EQ(baseline.paths(), theirs) << space.ok("tail .gitignore d/.gitignore .git/info/exclude");
    for (const auto& path : all) {
      EXPECT_NE(baseline.ignores(path), std::binary_search(theirs.begin(), theirs.end(), path)) << path;
    }
  }
}

}  // namespace
}  // namespace lanekeep::test
