// A result is whole and true, or else the command says that it is not.
#include "tests/support/lane_space.hpp"
#include "tests/support/refusal.hpp"

namespace lanekeep::test {
namespace {

TEST(Record, EveryReaderDoubtsWhatVerifyRejects) {
  const LaneSpace space;
  space.ok("lane run --name one -- sh -c 'echo more >>README.md'; cp -a $LANEKEEP_HOME/lanes/one ../sound");
  const auto expect_doubt = [&](bool doubted, const Strings& readers, const std::string& damage) {
    space.ok(
        "cd $LANEKEEP_HOME/lanes/one; cp $OLDPWD/../sound/audit.jsonl $OLDPWD/../sound/changes.patch .; " +
        damage);
    for (const auto& reader : readers)
      EXPECT_EQ(contains(space.ok(concat("lane ", reader, " one 2>&1")), "UNVERIFIED"), doubted)
          << reader << ": " << damage;
  };
  Strings readers{"report",      "report --json", "report --markdown", "show",
                  "show --json", "diff",          "diff --json"};
  for (const auto* damage : {"echo >>changes.patch", ": >changes.patch"}) expect_doubt(true, readers, damage);
  readers.emplace_back("log");
  for (const auto* damage :
       {"tail -n1 audit.jsonl >last; cat last >>audit.jsonl", "sed -i '$d' audit.jsonl"}) {
    expect_doubt(true, readers, damage);
    EXPECT_THAT(space.sh("lane log one --verify"), Exits(1));
  }
  expect_doubt(false, readers, "true");
}

TEST(Output, CommandFailsWhenItIsLostButNotWhenItsReaderLeaves) {
  const LaneSpace space;
  space.ok("lane run --name one -- sh -c 'echo more >>README.md'");
  space.write(
      "build/no-reader.py",
      "import os, sys\nr, w = os.pipe(); os.close(r); os.dup2(w, 1); os.execvp(sys.argv[1], sys.argv[1:])");
  for (const std::string command :
       {"lane --help", "lane list", "lane list --json", "lane show one", "lane log one",
        "lane log one --verify", "lane diff one", "lane diff one --json", "lane report one --markdown",
        "lane brief", "lane explain git status", "lane run --allow-empty --json -- true",
        "lane run --allow-empty -- echo hello", "lane-guard --contract", "lane-evidence --help",
        "lane-evidence snapshot .", "lane-envscrub --version", "lane-envscrub redact <README.md",
        "lane-exec --help"}) {
    const auto lost = space.sh(command + " >/dev/full");
    EXPECT_THAT(lost, Fails()) << command;
    EXPECT_THAT(lost.err, HasSubstr("No space left on device")) << command;
    // Python leaves SIGPIPE ignored, so each program meets EPIPE.
    EXPECT_THAT(space.sh("python3 build/no-reader.py " + command), Exits(0)) << command;
  }
}

struct BigFile {
  const char* name;
  const char* before;  // What is committed as src/big.
  const char* lane;
};

void PrintTo(const BigFile& file, std::ostream* out) { *out << file.name; }

class Memory : public ::testing::Test {
 protected:
  [[nodiscard]] static std::string timed(const std::string& command) {
    return concat("/usr/bin/time -f %M -o build/peak ", command);
  }
  void expect_little_memory(const std::string& command) const {
    constexpr std::uint64_t kMostKiB = 48 << 10;
#ifndef __SANITIZE_ADDRESS__
    EXPECT_LT(parse_number(trim(space.read("build/peak"))).value_or(kMostKiB), kMostKiB) << command;
#endif
  }

  LaneSpace space;
};

class MemoryFor : public Memory, public ::testing::WithParamInterface<BigFile> {};

INSTANTIATE_TEST_SUITE_P(
    , MemoryFor,
    ::testing::Values(BigFile{"Binary", "echo", "head -c 16M /dev/urandom >src/big"},
                      BigFile{"ShortLines", ":", "yes | head -c 1M >src/big"},
                      BigFile{"EditInShortLines", "seq 600000", "sed -i s/^300000$/x/ src/big"},
                      BigFile{"LongLines", ":", "base64 -w 1900 /dev/urandom | head -c 12M >src/big"},
                      BigFile{"OneLine", ":", "head -c 6M /dev/zero | tr \\\\0 \\\\1 >src/big"}),
    [](const auto& file) { return file.param.name; });

TEST_P(MemoryFor, StaysSmallAndThePatchStaysExact) {
  space.ok(concat("mkdir -p build; ", GetParam().before, " >src/big; git add -A; git commit -qm Big"));
  for (const auto& command :
       Strings{concat("lane run -- sh -c '", GetParam().lane, '\''),
               "lane report last --html build/page --json", "lane diff last --json", "lane show last"}) {
    space.ok(timed(command) + " >/dev/null");
    expect_little_memory(command);
  }
  space.ok(concat("script -qec '", timed("lane diff last"), "' /dev/null >/dev/null"));
  expect_little_memory("lane diff, on a terminal");
  space.ok("lane diff last | git apply -R; git diff --exit-code --stat");
}

TEST_F(Memory, StaysSmallWhenALargeFileComesBackFromGit) {
  space.ok(
      "mkdir -p build; git config core.compression 0; head -c 64M /dev/zero >src/big; touch -d yesterday "
      "src/big");
  space.ok("git add -A; git commit -qm Big");
  for (const auto* stored : {"true", "git gc -q"}) {
    space.ok(concat(stored, "; ", timed("lane run -- rm src/big")));
    expect_little_memory(stored);
    space.ok(
        "lane diff last | git apply -R; touch -d yesterday src/big; git add -A; git diff --exit-code --stat "
        "HEAD");
  }
}

TEST(LongDiff, ReportCountsAllOfItAndSaysWhereItIsCut) {
  const LaneSpace space;
  space.ok(R"(lane run -- sh -c 'seq 250000 >src/long; yes € | head -n 200000 | tr -d "\n" >src/a-line')");
  const auto files = space.json("lane report last --json")["owned"];
  EXPECT_THAT(files[0]["diff"].get<std::string>(), HasSubstr("[598001 more bytes]\n"));
  EXPECT_EQ(files[1]["added"], 250000);
  EXPECT_THAT(files[1]["diff"].get<std::string>(), HasSubstr("[too long to show"));
  EXPECT_TRUE(space.json("lane diff last --json")["patch"] == space.ok("lane diff last"));
}

}  // namespace
}  // namespace lanekeep::test
