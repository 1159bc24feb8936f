// Each feature is really taken away, in a namespace or under a filter of the test's own.
#include "guard/kernel/features.hpp"
#include "guard/kernel/landlock.hpp"
#include "tests/guard/guarded.hpp"
#include "tests/support/canary.hpp"

namespace lanekeep::test {
namespace {

class Shortfall : public InRepository {
 protected:
  void SetUp() override {
    InRepository::SetUp();
    install_call_refuser(space);
    space.write(space.home() + "/key", "canary");
  }

  static std::string with_none_of(std::string_view kind) {
    return concat("unshare --map-user=1000 --map-group=1000 --keep-caps sh -c 'echo 0 >/proc/sys/user/max_",
                  kind, "_namespaces; exec setpriv --inh-caps=-all --ambient-caps=-all \"$@\"' sh ");
  }

  const std::string container =
      refusing_calls("clone=EPERM:0x10000000 unshare=EPERM mount=EPERM clone3=ENOSYS");
  const std::string no_landlock = refusing_calls("landlock_create_ruleset=ENOSYS");
};
FOR_EACH_USER(Shortfall);

TEST_P(Shortfall, AMissingFeatureStopsTheRunAndGivesTheFix) {
  expect_refused("", "--security-opt seccomp=unconfined", container);
  // As under AppArmor, the namespace is made and then cannot be used.
  expect_refused("", "user namespaces cannot be used", refusing_calls("mount=EACCES"));
  expect_refused("", "sysctl user.max_net_namespaces", with_none_of("net"));
  expect_refused("", "sysctl user.max_user_namespaces", with_none_of("user"));
  expect_refused("", "lsm=", no_landlock);
  expect_refused("", "Landlock is too old (ABI 1", with_landlock_abi(1));
  expect_refused("", "CONFIG_SECCOMP_FILTER", refusing_calls("seccomp=ENOSYS"));
}

TEST_P(Shortfall, UnderAppArmorsRuleTheFixNamesThisInstall) {
  // The setting is faked in a mount namespace of the test's own, and strace refuses the mount.
  const auto result = space.sh(
      "unshare -rm sh -ec 'mount -t tmpfs none /proc/sys/kernel; echo 1 "
      ">/proc/sys/kernel/apparmor_restrict_unprivileged_userns; "
      "strace -fqq -o /dev/null -e trace=mount -e inject=mount:error=EACCES lane-guard -- true'");
  ASSERT_THAT(result, Exits(125));
  ASSERT_THAT(result.err, HasSubstr("AppArmor forbids user namespaces"));
  const auto start = result.err.find("sed ");
  const auto profile = space.ok(result.err.substr(start, result.err.find(" | sudo") - start));
  EXPECT_THAT(profile, HasSubstr("@{lanekeep}=\"" + space.install().root + "\"\n"));
  EXPECT_THAT(profile, HasSubstr("userns,"));
}

TEST_P(Shortfall, AStepThatFailsStopsTheRunEvenUnderBestEffort) {
  expect_refused("--best-effort", "cannot apply Landlock", refusing_calls("landlock_restrict_self=EPERM"));
  expect_refused("--best-effort", "cannot enter the lane's root", refusing_calls("pivot_root=EINVAL"));
}

TEST_P(Shortfall, WithoutNamespacesLandlockAndSeccompStillHold) {
  const Canary canary;
  for (const auto& script :
       {"cat " + space.home() + "/key", std::string("touch ../outside"), canary.visit_command()}) {
    expect_blocked(script, "--best-effort", container);
  }
  const auto result = space.sh(
      container +
      guarded("set -e; touch new ~/a $TMPDIR/a; git status -s; echo $HOME; touch .git/new", "--best-effort"));
  ASSERT_THAT(result, Exits(0));
  EXPECT_THAT(result.out, StartsWith("?? new\n/tmp/"));
  EXPECT_FALSE(path_exists(split(result.out, '\n').back()));
  EXPECT_THAT(result.err, HasSubstr("git is off: no mount namespace"));
  EXPECT_THAT(result.err, HasSubstr("files is partial"));
  EXPECT_THAT(result.err, Not(HasSubstr("syscalls")));
  EXPECT_EQ(contract_row("hidden", "--best-effort --hide src", container), "off");
  expect_blocked("touch .git/other", "--best-effort --profile locked", container);
}

TEST_P(Shortfall, WithoutNamespacesHostProcessesAreSafeWhereLandlockHasScopes) {
  if (guard::landlock_abi() < guard::kLandlockScopes) GTEST_SKIP() << "needs Linux 6.12";
  const auto sleeper = must(spawn(space.shell("exec sleep 600")));
  const auto server = serve_socket("@" + space.root());
  for (const auto& script :
       {concat("kill -0 ", sleeper.pid()), concat("grep -q HOME /proc/", sleeper.pid(), "/environ"),
        visit_socket("@" + space.root())}) {
    expect_blocked(script, "--best-effort", container);
  }
  EXPECT_THAT(contract_row("processes", "--best-effort", container), StartsWith("partial"));
  EXPECT_EQ(contract_row("processes", "--best-effort", container + with_landlock_abi(3)), "off");
}

TEST_P(Shortfall, WithoutLandlockTheMountsStillHold) {
  for (const auto& wrapper : {no_landlock, with_landlock_abi(1)}) {
    expect_blocked("touch .git/new", "--best-effort", wrapper);
    expect_blocked("cat " + space.home() + "/key", "--best-effort", wrapper);
    EXPECT_EQ(contract_row("landlock", "--best-effort", wrapper), "off");
    EXPECT_EQ(contract_row("files", "--best-effort", wrapper), "enforced mount namespace");
  }
}

TEST_P(Shortfall, OneMissingNamespaceCostsOnlyItself) {
  const Canary canary;
  expect_blocked(canary.visit_command(), "--best-effort", with_none_of("net"));
  EXPECT_EQ(contract_row("network", "--best-effort", with_none_of("net")), "partial seccomp");
  for (const char* kind : {"net", "pid", "ipc"})
    expect_blocked("touch .git/new", "--best-effort", with_none_of(kind));
  EXPECT_EQ(contract_row("processes", "--best-effort", with_none_of("ipc")), "partial PID namespace");
}

TEST_P(Shortfall, WithNothingLeftTheContractClaimsNothing) {
  const auto bare = container + refusing_calls("landlock_create_ruleset=ENOSYS seccomp=ENOSYS");
  for (const char* name : {"files", "git", "network", "processes", "sockets", "syscalls", "landlock"}) {
    EXPECT_EQ(contract_row(name, "--best-effort", bare), "off") << name;
  }
  EXPECT_EQ(space.ok(bare + guarded("cat " + space.home() + "/key", "--best-effort")), "canary");
}

TEST_P(Shortfall, EveryLandlockAbiFromTheSecondOnRunsOrdinaryWork) {
  for (int abi = guard::kLandlockRenames; abi <= guard::landlock_abi(); ++abi) {
    EXPECT_THAT(space.sh(with_landlock_abi(abi) +
                         guarded("ln README.md src/a && rm src/a && : >b && echo >/dev/null")),
                Exits(0))
        << abi;
  }
}

using Narrowing = Shortfall;
FOR_EACH_USER(Narrowing);

TEST_P(Narrowing, OneCommandWritesOnlyWhatIsNamed) {
  const auto* flags = "--profile locked --write node_modules";
  in_lane(guarded(
      "touch node_modules/a ~/a /tmp/a $TMPDIR/a; mkdir node_modules/b; ln node_modules/a node_modules/b/a",
      flags));
  for (const char* script :
       {"echo >>README.md", "touch new", "truncate -s 0 .gitignore", "mv src node_modules/"}) {
    EXPECT_EQ(in_lane(concat(guarded(script, flags), " || echo blocked; ", script)), "blocked\n") << script;
  }
}

TEST_P(Narrowing, ItNeverWidensAndRefusesWhatItCannotDo) {
  space.ok("mkdir ../shown; ln -s src link");
  struct Case {
    const char* outer;
    std::string inner;
    const char* reason;
  };
  for (const auto& [outer, inner, reason] : {
           Case{"", "--read " + space.home() + "/key", "never widens"},
           Case{"--read ../shown", "--write ../shown", "never widens"},
           Case{"", "--write .git", "never widens"},
           Case{"--profile locked", "--profile standard", "never widens"},
           Case{"--profile locked", "--write new", "never widens"},
           Case{"-- lane-guard --profile locked", "--write src", "never widens"},
           Case{"", "--profile compat", "for the whole lane"},
           Case{"", "--hide src", "takes a mount"},
           Case{"", "--read src", "cannot be taken out"},
           Case{"", "--profile locked --write link", "through a symlink"},
       }) {
    expect_refused(inner, reason, concat("lane-guard ", outer, " -- "));
  }
  in_lane("lane-guard -- true", "--profile locked");
}

TEST_P(Narrowing, ItReportsTheRestAsInherited) {
  EXPECT_EQ(contract_row("network", "", "lane-guard -- "), "enforced inherited");
  EXPECT_EQ(contract_row("git", "", "lane-guard -- "), "enforced inherited");
  EXPECT_THAT(contract_row("files", "--profile locked", "lane-guard -- "), StartsWith("partial Landlock"));
  EXPECT_EQ(contract_row("syscalls", "", "lane-guard --profile compat -- "), "enforced seccomp");
  EXPECT_THAT(space.sh(guarded(guarded("unshare -r true"), "--profile compat")), Fails());
}

TEST_P(Narrowing, NothingOutlivesTheNarrowedCommand) {
  in_lane(guarded("exec 9>lock; flock 9; setsid sleep 600 &") + "; flock -n lock true");
  EXPECT_THAT(space.sh(guarded(guarded("sleep 600", "--timeout 0.2s"))), Exits(124));
}

TEST_P(Shortfall, AFolderThatTheLaneClosesStillCountsTowardsItsDiskLimit) {
  const auto* script = "mkdir ~/d; chmod 300 ~/d; head -c 64M /dev/zero >~/d/f";
  EXPECT_THAT(space.sh(container + guarded(script, "--best-effort --disk 8MiB")).err,
              HasSubstr("reached its disk limit"));
  const auto roomy = space.sh(container + guarded(script, "--best-effort --disk 64GiB"));
  EXPECT_THAT(roomy, Exits(0));
  EXPECT_THAT(roomy.err, Not(HasSubstr("reached its")));
}

}  // namespace
}  // namespace lanekeep::test
