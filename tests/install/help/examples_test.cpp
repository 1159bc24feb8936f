// Each --help has an example, and the example is right.
#include "common/sys/quote.hpp"
#include "evidence/command_line.hpp"
#include "guard/cli/options.hpp"
#include "lane/cli/commands.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

// The indented lines under "TITLE:".
Strings section_of(const std::string& help, const std::string& title) {
  const auto start = help.find(concat('\n', title, ":\n"));
  if (start == std::string::npos) return {};
  const auto body = help.substr(start + title.size() + 3);
  return split(body.substr(0, body.find("\n\n")), '\n');
}

class Examples : public ::testing::Test {
 protected:
  // Every program, command and group of commands that --help leads to.
  std::set<std::string> topics() const {
    std::set<std::string> found;
    for (const auto& program : must(list_folder(space.install().root + "/bin"))) {
      found.insert(program);
      const auto help = space.ok(program == "lane" ? "lane help all" : program + " --help");
      for (const auto& line : section_of(help, "Commands")) {
        auto topic = program;
        for (const auto& word : split(line.substr(2, line.find("  ", 2) - 2), ' '))
          found.insert(topic += ' ' + word);
      }
    }
    return found;
  }

  // The calls of `program` that a shell makes of `script`.
  std::vector<Strings> calls_in(const std::string& script, const std::string& program) const {
    space.ok(concat("rm -f ../calls; touch ../calls\n", "bash -ec ",
                    shell_quote(concat(program, R"(() { { printf '%s\t' "$@"; echo; } >>../calls; })",
                                       "\nmy-agent() { :; }; make() { :; }\n", script))));
    std::vector<Strings> calls;
    for (const auto& line : split(space.read("../calls"), '\n')) calls.push_back(split(line, '\t'));
    return calls;
  }

  // By the program's own parser. What is parsed is not carried out, unless that is harmless.
  bool parses(const std::string& program, const Strings& words) const {
    if (program == "lane-guard") return guard::parse_options(words).has_value();
    if (program == "lane-evidence") return evidence::parse_request(words).has_value();
    if (program == "lane") {
      constexpr int kReached = 42;
      auto commands = cli::all_commands();
      for (auto& command : commands)
        command.run = [](const cli::Arguments&) -> Result<int> { return +kReached; };
      return cli::dispatch(commands, words) == kReached;
    }
    const auto ran =
        space.sh(concat("PATH=/nonexistent ", space.install().bin(program), ' ', shell_join(words)));
    // With no PATH and no broker, a command that was understood gets no further than this.
    if (ran.status == 0 || (ran.status == 127 && contains(ran.err, "cannot run "))) return true;
    EXPECT_THAT(ran, Exits(125));
    return ran.status == 125 && contains(ran.err, "there is no broker here");
  }

  Workspace space;
};

TEST_F(Examples, EveryHelpHasOneThatItsProgramParses) {
  const auto all = topics();
  EXPECT_THAT(all, ::testing::IsSupersetOf({"lane", "lane vm", "lane vm copy-in", "lane-envscrub redact",
                                            "lane-evidence overlap", "lane-exec", "lane-guard"}));
  for (const auto& topic : all) {
    SCOPED_TRACE(topic);
    const auto program = split(topic, ' ')[0];
    bool on_topic = false;
    for (const auto& words :
         calls_in(join(section_of(space.ok(topic + " --help"), "Example"), "\n"), program)) {
      EXPECT_TRUE(parses(program, words)) << shell_join(words);
      on_topic = on_topic || concat(program, ' ', join(words, " "), ' ').starts_with(topic + ' ');
    }
    EXPECT_TRUE(on_topic);
  }
}

TEST_F(Examples, AWrongOneWouldBeNoticed) {
  for (const auto& program : must(list_folder(space.install().root + "/bin")))
    EXPECT_FALSE(parses(program, {"--no-such-flag", "--", "true"})) << program;
  EXPECT_FALSE(parses("lane", {"discard"}));
  EXPECT_FALSE(parses("lane", {"run", "--own", "src"}));
}

TEST_F(Examples, EveryFlagInAHelpIsInTheManPageAsManShowsIt) {
  std::map<std::string, std::string> pages;
  for (const auto& topic : topics()) {
    const auto program = split(topic, ' ')[0];
    auto& page = pages[program];
    // Found from PATH alone, as after unpacking a tarball.
    if (page.empty()) page = space.ok("MANWIDTH=1000 man " + program);
    EXPECT_TRUE(contains(page, topic)) << topic;
    const auto help = space.ok(topic + " --help");
    for (const auto& line : section_of(help, "Example")) EXPECT_TRUE(contains(page, trim(line))) << line;
    for (const auto& line : section_of(help, "Options"))
      EXPECT_TRUE(!line.starts_with("  -") || contains(page, "   " + split(line, ' ')[0])) << line;
  }
}

TEST_F(Examples, GroffHasNoWarningAboutAManPageAndWhatisReadsIt) {
  for (const auto& program : must(list_folder(space.install().root + "/bin"))) {
    const auto page = concat(space.install().root, "/share/man/man1/", program, ".1");
    const auto formatted = space.sh("groff -man -ww -Tutf8 -z " + page);
    EXPECT_THAT(formatted, Exits(0));
    EXPECT_EQ(formatted.err, "");
    EXPECT_THAT(space.ok("lexgrog " + page), HasSubstr(concat('"', program, " - ")));
  }
}

}  // namespace
}  // namespace lanekeep::test
