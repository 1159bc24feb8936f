// The gate and the commit, git included, take less memory than one large file would fill.
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kMadeUpToken = "printf ' ghp_%s\\n' 0123456789abcdefghij0123456789abcde";

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
TEST(LargeFiles, AreNeverHeldInMemory) {
  const GateSpace space;
  // Of the largest of the command's processes.
  const auto expect_small = [&](const std::string& command, int status, const std::string& said) {
    const auto ran = space.sh("/usr/bin/time -qf %M -o ~/kilobytes " + command);
    EXPECT_THAT(ran, Exits(status));
    EXPECT_THAT(ran.out, HasSubstr(said));
    EXPECT_LT(parse_number(trim(space.read(space.home() + "/kilobytes"))).value(), 32'000U) << command;
  };
  space.ok(
      concat("{ ", kMadeUpToken, "0; yes line | head -c 32M; } >text; git add text; git commit -qm text"));
  space.lane("a", "",
             concat("echo more >>text; head -c 32M /dev/zero >binary; { tr '\\0' . <binary; ", kMadeUpToken,
                    "1; } >one-line"),
             R"("tests": "test -s binary")");
  expect_small("lane commit a --brief-met -m text --allow-file binary --allow-file one-line", 0,
               "one-line:1 holds a GitHub token");
  space.ok("git rm -q binary one-line; git commit -qm smaller");
  space.lane("b", "", "echo x >new; echo more >>text");
  space.ok("echo later >>text");
  expect_small("lane gate commit b --brief-met", 1, "first at text");
}
#endif

TEST(LargeFiles, ASecretIsFoundWhereverThePiecesOfAFileEnd) {
  const GateSpace space;
  const auto across = [](int before) {
    return concat("{ yes | head -c ", 65536 - before, "; ", kMadeUpToken, "0; echo ACME-12; }");
  };
  space.ok(concat(across(20), " >old; git add old; git commit -qm old"));
  space.lane("a", "", concat(across(46), " >old; ", across(10), " >new"), R"("redact": "ACME-[0-9]+")");
  space.expect_only("lane gate commit a --brief-met", "artifacts", "new:32764 holds a GitHub token");
  space.ok("lane gate commit a --brief-met --allow-file new");
}

}  // namespace
}  // namespace lanekeep::test
