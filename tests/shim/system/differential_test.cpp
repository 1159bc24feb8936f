// The shim against the real git: its tables against git's own, and its rulings against what calls really do.
// LANEKEEP_TEST_SEED and LANEKEEP_TEST_CALLS choose another or a longer run.
#include <sys/stat.h>

#include <random>

#include "common/sys/quote.hpp"
#include "shim/command_tables.hpp"
#include "shim/commands.hpp"
#include "shim/decision.hpp"
#include "shim/real_git.hpp"
#include "tests/shim/system/shim_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kHistory = R"(
  git() { "$REAL" -c maintenance.auto=false "$@"; }
  git tag -am one v1; git branch merged; git checkout -qb topic; echo topic >README.md; git commit -qam topic
  git checkout -q main; echo main >>README.md; git commit -qam second; git notes add -m note
  git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q origin
  git config alias.br branch; git config alias.lg 'log --oneline'
  echo stashed >>README.md; git stash -q; echo dangling | git hash-object -w --stdin
  echo patched >>src/main.c; git diff >change.patch; git checkout -q src; git bundle create -q all.bundle main
  echo dirty >>README.md; printf 'a\nb\n' >a; printf 'a\nc\n' >b; printf 'd\nb\n' >c
  printf '#!/bin/sh\n: >"$HOME/ran"\n' >program; chmod +x program)";

const Strings kOperands{"HEAD",
                        "main",
                        "topic",
                        "merged",
                        "v1",
                        "new",
                        "origin",
                        "a",
                        "b",
                        "c",
                        "README.md",
                        "user.name",
                        "./program",
                        "change.patch",
                        "1",
                        "HEAD~",
                        "refs/heads/topic",
                        "main..topic",
                        "all.bundle",
                        "list",
                        "-1"};
// The options that turn a read into something else, and what hides or cancels them.
const Strings kTurns{"--",       "--", "--end-of-options", "--output=out", "--output=out",
                     "--output", "-S", "--decorate-refs"};

class Differential : public WithShim {
 protected:
  struct Option {
    std::string word;
    bool takes_value;
  };

  // As the real git lists them, so that the shim's tables have no say in what is tried.
  std::vector<Option> options_of(const std::string& command) {
    std::vector<Option> options;
    const auto usage = space.sh(concat("$REAL ", command, " --help-all 2>&1")).out;
    for (const auto& line : split(usage, '\n')) {
      if (!line.starts_with("    -")) continue;
      const auto head = line.substr(4, line.find("  ", 4) - 4);
      const auto words = split(head, ' ');
      const auto after = std::ranges::find_if(words, [](const auto& word) { return !word.starts_with('-'); });
      const bool takes_value = after != words.end() && contains("<(.", after->substr(0, 1));
      for (auto word : std::span(words.begin(), after)) {
        if (word.starts_with("--[no-]")) word.erase(2, 5);
        if (word != "-NUM") options.push_back({word.substr(0, word.find_first_of(",[")), takes_value});
      }
    }
    return options;
  }

  std::string pick(const Strings& words) { return words[random() % words.size()]; }

  void add_option(const std::vector<Option>& options, Strings& words) {
    auto [word, takes_value] = options[random() % options.size()];
    const bool is_long = word.starts_with("--");
    if (is_long && random() % 4 == 0) word.resize(3 + random() % (word.size() - 2));
    if (is_long && random() % 6 == 0) {
      words.push_back(word);
      word.insert(2, "no-");
    }
    if (const auto& other = options[random() % options.size()].word; !is_long && other.size() == 2)
      word += other[1];
    if (random() % (takes_value ? 3 : 12) == 0) word += (is_long ? "=" : "") + pick(kOperands);
    words.push_back(word);
    // Otherwise the option swallows whatever comes next.
    if (takes_value && random() % 2 == 0) words.push_back(pick(kOperands));
  }

  // `form` is a command, a bar, and operands with which it does something.
  Strings generate(const std::string& form) {
    const auto command = form.substr(0, form.find('|'));
    if (!known_options.contains(command)) known_options[command] = options_of(command);
    const auto& options = known_options[command];
    auto words = split(command, ' ');
    auto operands = split(form.substr(std::min(command.size() + 1, form.size())), ' ');
    const auto count = random() % 5;
    const auto place = random() % 3 == 0 ? random() % (count + 1) : count;
    for (std::size_t i = 0; i <= count; ++i) {
      if (i == place) words.insert(words.end(), operands.begin(), operands.end());
      if (i == count) break;
      if (const auto choice = random() % 8; choice > 1 && !options.empty()) {
        add_option(options, words);
      } else {
        words.push_back(pick(choice % 2 == 0 ? kTurns : kOperands));
      }
    }
    return words;
  }

  void describe(const std::string& path, std::map<std::string, std::string>& files) {
    struct stat status {};
    ::lstat(path.c_str(), &status);
    files[path] = concat(status.st_mode);
    if (S_ISDIR(status.st_mode)) {
      for (const auto& name : must(list_folder(path))) describe(path_join(path, name), files);
    } else if (path.ends_with("/.git/index")) {
      // Refreshing the stat cache is no change.
      auto& entries = index_entries[must(read_file(path))];
      if (entries.empty()) entries = space.ok("$REAL ls-files --stage -v");
      files[path] = entries;
    } else {
      files[path] +=
          concat(' ', status.st_ino, ' ', status.st_size, ' ', status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
  }

  // The paths that differ from the last time this was asked.
  Strings changes() {
    const auto before = std::exchange(state, {});
    describe(space.root(), state);
    std::map<std::string, std::string> differing;
    std::ranges::set_symmetric_difference(before, state, std::inserter(differing, differing.end()));
    Strings paths;
    for (const auto& entry : differing) paths.push_back(entry.first);
    return paths;
  }

  std::pair<int, std::string> run(const std::string& git, const Strings& words) {
    auto program = space.shell("");
    program.argv = words;
    program.argv.insert(program.argv.begin(), git);
    const auto result = capture(program, {.input = "HEAD\n", .timeout = space.timeout});
    if (!result) throw std::runtime_error(concat(shell_join(words), ": ", result.error().message));
    return {result->status, result->out};
  }

  void make_history() {
    space.environment["GIT_AUTHOR_DATE"] = space.environment["GIT_COMMITTER_DATE"] = "1700000000 +0000";
    space.ok(kHistory);
    changes();
  }

  std::mt19937 random{static_cast<unsigned>(parse_number(variable("LANEKEEP_TEST_SEED")).value_or(86))};
  std::map<std::string, std::vector<Option>> known_options;
  std::map<std::string, std::string> state;
  std::map<std::string, std::string> index_entries;
};
FOR_EACH_GIT(Differential);

TEST_P(Differential, WhateverTheShimAllowsChangesNothingAndAnswersAsGitDoes) {
  const auto forms = split(
      "branch,branch|new,branch|new,branch|topic,branch|topic "
      "new,br|new,tag,tag|new,tag|new,tag|v1,config|user.name,"
      "config|user.name new,config|user.name new,config get|user.name,symbolic-ref|HEAD,symbolic-ref|HEAD "
      "refs/heads/topic,"
      "hash-object|a,apply|change.patch,apply --check|change.patch,clean -f,clean "
      "-fn,archive|HEAD,fsck,replace|main topic,"
      "interpret-trailers|a,format-patch|-1,format-patch --stdout|-1,merge-tree|main topic,merge-tree|v1 "
      "main topic,"
      "merge-file|c a b,merge-file -p|c a b,grep|main,ls-remote|origin,fast-export|main,notes,notes "
      "show,remote,"
      "remote show|origin,stash,stash list,stash show,reflog,reflog show,worktree list,bundle "
      "verify|all.bundle,rerere,"
      "rerere status,submodule,commit-graph,commit-graph verify,multi-pack-index verify,sparse-checkout "
      "list,bisect log,"
      "log,log -p,lg,show,diff,diff --no-index|a b,diff-tree "
      "-p|HEAD,diff-files,diff-index|HEAD,rev-list|HEAD,"
      "blame|README.md,shortlog|HEAD,range-diff|main...topic,status,describe,ls-files,cat-file|HEAD,for-each-"
      "ref,"
      "show-ref,show-branch,name-rev|HEAD,cherry|topic,merge-base|main "
      "topic,count-objects,verify-tag|v1,"
      "last-modified,refs list,refs verify,repo structure,update-index --refresh",
      ',');
  make_history();
  shim::RealGit lookups(space.environment, std::nullopt);
  const auto wanted = parse_number(variable("LANEKEEP_TEST_CALLS")).value_or(300);
  std::size_t refused = 0;
  std::size_t succeeded = 0;
  for (std::size_t allowed = 0; allowed < wanted;) {
    auto words = generate(pick(forms));
    words.insert(words.begin(), {"-C", space.repo()});
    if (!shim::decide(words, space.environment, std::nullopt, lookups).allowed) {
      ASSERT_LT(++refused, 10 * wanted);
      continue;
    }
    ++allowed;
    auto answer = run(shim, words);
    ASSERT_THAT(changes(), IsEmpty()) << shell_join(words);
    if (answer.first == 0) ++succeeded;
    auto expected = run(real, words);
    // A few answers hold the time, to the second.
    for (int tries = 0; answer != expected && tries < 20; ++tries) {
      answer = run(shim, words);
      expected = run(real, words);
    }
    EXPECT_EQ(answer, expected) << shell_join(words);
    ASSERT_THAT(changes(), IsEmpty()) << "without the shim's variables: " << shell_join(words);
  }
  EXPECT_GT(succeeded, wanted / 5);
  EXPECT_GT(refused, wanted / 5);
}

TEST_P(Differential, TheSubtleRefusalsDoChangeSomethingWithoutTheShim) {
  make_history();
  for (const auto* line :
       {"branch --points-at HEAD --no-points-at new", "tag -n-1 other", "config --type bool a.b true",
        "archive --prefix -o out1 HEAD", "format-patch --to --stdout -1", "blame -- README.md --output=out2",
        "stash list -- --output=out3", "log -S --decorate-refs x -S --output=out4", "grep -2O./program main",
        "fast-export --output=out5 main", "hash-object --path -- -w a", "add b", "clean --excl -n -f"}) {
    const auto words = split(line, ' ');
    EXPECT_FALSE(shim::rule_on_command(words).value_or(shim::Ruling{}).reads()) << line;
    run(real, words);
    EXPECT_THAT(changes(), Not(IsEmpty())) << line;
  }
}

TEST_P(Differential, TheTablesHaveEveryOptionThatGitHasAndAgreeOnItsValue) {
  std::vector<std::pair<std::string, const shim::Syntax*>> tables{
      {"init", &shim::syntax::kInit}, {"clone", &shim::syntax::kClone}, {"push", &shim::syntax::kPush}};
  for (const auto& row : shim::kOptionCommands) {
    if (row.names != "archive") tables.emplace_back(split(row.names, ' ')[0], row.syntax);
  }
  std::size_t checked = 0;
  for (const auto& [command, syntax] : tables) {
    for (const auto& [word, takes_value] : options_of(command)) {
      const Strings words{word, "next"};
      const auto parsed = parse_options(*syntax, words);
      EXPECT_EQ(parsed.given.size(), 1U) << command << ' ' << word;
      EXPECT_EQ(parsed.operands.empty(), takes_value) << command << ' ' << word;
      ++checked;
    }
  }
  EXPECT_GT(checked, 400U);
}

TEST_P(Differential, EveryPublicCommandOfGitIsInATable) {
  for (const auto& name : split(space.ok("$REAL --list-cmds=builtins"), '\n')) {
    const bool internal = contains(name, "--") || name == "merge-ours";
    EXPECT_EQ(shim::rule_on_command(Strings{name}).has_value(), !internal) << name;
  }
}

}  // namespace
}  // namespace lanekeep::test
