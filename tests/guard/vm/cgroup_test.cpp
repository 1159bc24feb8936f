// A guest delegates cgroup v2 to its user, which few test machines do, and has a kernel of its own.
#include "tests/guard/guarded.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using GuardInAGuest = NeedsVm;

TEST_F(GuardInAGuest, ACgroupKeepsTheLimitsAndTheLaneIsToldWhich) {
  VmSpace space;
  space.environment["VM"] = trim(space.ok(concat("lane vm create --owner ", ::getpid())));
  const auto in_guest = [&](const std::string& script) {
    return space.sh("lane vm exec $VM -- sh -c " + shell_quote("mkdir -p ~/task; cd ~/task; " + script));
  };

  const auto contract = in_guest("lane-guard --contract --memory 64MiB --processes 10 --cpus 1").out;
  for (const char* name : {"memory_limit", "process_limit", "cpu_limit"}) {
    EXPECT_THAT(contract, ::testing::ContainsRegex(concat(name, " +enforced [^\n]*cgroup v2")));
  }

  const std::vector<std::pair<std::string, std::string>> excesses{
      {"head -c 100M /dev/zero | tail >/dev/null", "memory limit of 64"},
      {"for i in $(seq 20); do sleep 5 & done", "process limit of 10"},
  };
  for (const auto& [script, limit] : excesses) {
    for (const char* profile : {"standard", "compat"}) {
      const auto limited =
          in_guest(guarded(script, concat("--memory 64MiB --processes 10 --profile ", profile)));
      EXPECT_NE(limited.status, 0) << script;
      EXPECT_THAT(limited.err, HasSubstr(limit)) << profile;
    }
    EXPECT_THAT(in_guest(guarded(script)), Exits(0)) << "the control failed";
  }

  // A nested cgroup namespace starts below the limits, and never in the caller's cgroup.
  const auto* nested =
      "cat /proc/self/cgroup; unshare -rmC sh -ec 'mount -t cgroup2 none /tmp; test ! -e /tmp/memory.max'";
  const auto below = in_guest(guarded(nested, "--profile compat --memory 64MiB"));
  EXPECT_THAT(below, Exits(0));
  EXPECT_THAT(below.out, ::testing::ContainsRegex("/lanekeep-[0-9-]+/lane\n"));

  EXPECT_THAT(in_guest("git init -q; " +
                       guarded("touch new && ! touch .git/new && ! lane-guard --profile locked touch other")),
              Exits(0));
  EXPECT_EQ(in_guest("find /sys/fs/cgroup -name 'lanekeep-*'").out, "");
}

}  // namespace
}  // namespace lanekeep::test
