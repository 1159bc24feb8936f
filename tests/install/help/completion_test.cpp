// Tab, pressed in real shells on a terminal.
#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

struct Shell {
  const char* name;
  const char* command;
  const char* settings_file;
  // Loads the completions from $SHARE as docs/install.md says. Ctrl-T prints the line, and clears it.
  const char* settings;
};

#define BASH_SETTINGS R"(PS1='ready> '; bind -x '"\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='; )"

constexpr Shell kBash{"Bash", "XDG_DATA_DIRS=$SHARE:/usr/share exec bash", ".bashrc",
                      BASH_SETTINGS ". /usr/share/bash-completion/bash_completion"};
constexpr Shell kBareBash{"BashWithoutBashCompletion", "exec bash", ".bashrc",
                          BASH_SETTINGS ". $SHARE/bash-completion/completions/lane"};
constexpr Shell kZsh{"Zsh", "exec zsh -d", ".zshrc", R"(
  PS1='ready> '; fpath=($SHARE/zsh/site-functions $fpath); autoload -U compinit; compinit -u -D
  show() { print -r "<<$BUFFER>>"; BUFFER= }; zle -N show; bindkey -e; bindkey '^T' show)"};
constexpr Shell kFish{"Fish", "exec fish", ".config/fish/config.fish", R"fish(
  mkdir -p ~/.local/share/fish/generated_completions # Or fish starts a program that makes them.
  set -p fish_complete_path $SHARE/fish/vendor_completions.d; set fish_autosuggestion_enabled 0
  function fish_prompt; echo 'ready> '; end
  bind \ct 'echo "<<"(commandline)">>"; commandline ""')fish"};

void PrintTo(const Shell& shell, std::ostream* out) { *out << shell.name; }

class Tab : public ::testing::TestWithParam<Shell> {};
INSTANTIATE_TEST_SUITE_P(, Tab, ::testing::Values(kBash, kBareBash, kZsh, kFish),
                         [](const auto& shell) { return shell.param.name; });

TEST_P(Tab, CompletesCommandsFlagsLanesAndPaths) {
  LaneSpace space;
  space.ok("lane run --name fix-parser --allow-empty -- true; touch policy.jsonc src.txt");
  space.environment["SHARE"] = space.install().root + "/share";
  space.environment["TERM"] = "xterm";
  space.write(concat(space.home(), '/', GetParam().settings_file), concat(GetParam().settings, '\n'));
  UserTerminal terminal(space.shell(GetParam().command));
  terminal.wait_for("ready>");

  const std::vector<std::pair<std::string, std::string>> cases{
      {"lane disc", "lane discard"},
      {"lane vm copy-o", "lane vm copy-out"},
      {"lane run --allow-e", "lane run --allow-empty"},
      {"lane show fi", "lane show fix-parser"},
      {"lane report --html out.html fi", "lane report --html out.html fix-parser"},
      {"lane diff la", "lane diff last"},
      {"lane run --agent cl", "lane run --agent claude"},
      {"lane run --profile=lo", "lane run --profile=locked"},
      {"lane run --policy po", "lane run --policy policy.jsonc"},
      {"lane run --policy=po", "lane run --policy=policy.jsonc"},
      {"lane run --run-dir sr", "lane run --run-dir src"},
      {"lane run --own=src -- lane-gu", "lane run --own=src -- lane-guard"},
      {"lane run -- cat READ", "lane run -- cat README.md"},
      {"lane show READ", "lane show READ"},
      {"lane-guard --profile co", "lane-guard --profile compat"},
      {"lane-envscrub redact --v", "lane-envscrub redact --value-from"},
      {"lane-evidence check . read_", "lane-evidence check . read_review"},
      {"lane-exec --li", "lane-exec --list"}};
  for (const auto& [typed, expected] : cases) {
    terminal.type(typed + "\t\x14");
    terminal.wait_for("<<");
    terminal.wait_for(">>");
    const auto& screen = terminal.screen();
    const auto start = screen.rfind("<<") + 2;
    auto line = screen.substr(start, screen.find(">>", start) - start);
    EXPECT_EQ(line.substr(0, line.find_last_not_of(" /") + 1), expected);
  }
}

TEST(Completion, OffersOnlyWhatTheCommandTakes) {
  const LaneSpace space;
  space.ok("lane run --name late --allow-empty -- true");
  EXPECT_EQ(space.ok("lane --complete show la"), "words\nlast\t\nlate\tcompleted\n");
  EXPECT_EQ(space.ok("lane --complete discard la"), "words\nlate\tcompleted\n");
  EXPECT_EQ(space.ok("lane --complete show late la"), "words\n");
  EXPECT_EQ(space.ok("lane --complete run --name la"), "words\n");
  EXPECT_EQ(space.ok("lane --complete no-such-command ''"), "words\n");
  EXPECT_EQ(space.ok("git init -q ../other; cd ../other; lane --complete discard la"), "words\n");
}

TEST(Completion, MakesNoStateAndSurvivesADamagedOne) {
  const LaneSpace space;
  EXPECT_EQ(
      space.ok("for c in stop 'vm close' 'image rm' 'approve runtime'; do lane --complete $c ''; done 2>&1"),
      "words\nwords\nwords\nwords\n");
  EXPECT_FALSE(space.exists(space.state()));
  EXPECT_EQ(space.ok("ls -A ~"), "");
  space.write(space.state() + "/lanes/x", "");
  space.write(space.state() + "/registry.db", "not a database, and long enough to show it");
  EXPECT_EQ(space.ok("lane --complete stop '' 2>&1"), "words\n");
}

}  // namespace
}  // namespace lanekeep::test
