// Builds that fetch Debian anew.
#include <csignal>

#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class Base : public NeedsVm {};

TEST_F(Base, IsBuiltWithoutRootAndTakesPackagesAndDebs) {
  VmSpace space(User::kOrdinary);
  space.environment["LANEKEEP_CACHE"] = space.home() + "/cache";
  space.timeout = std::chrono::minutes(30);
  space.ok(
      R"(cd; mkdir -p own/DEBIAN own/usr/bin; printf '#!/bin/sh\nbc -l\n' >own/usr/bin/own; chmod -R 755 own
              printf 'Package: own\nVersion: 1\nArchitecture: all\nDepends: bc\nMaintainer: none\nDescription: x\n' >own/DEBIAN/control
              dpkg-deb --root-owner-group -b own 'my own.deb')");
  const auto built = space.sh("lane image build --package make --add ~/'my own.deb' --lock ~/lock");
  ASSERT_THAT(built, Exits(0));
  EXPECT_THAT(built.err, HasSubstr("installing the kernel"));
  EXPECT_THAT(space.read(space.home() + "/lock"),
              HasSubstr("\nown 1 sha256:" + space.ok("sha256sum ~/'my own.deb' | cut -c 1-64")));
  const auto run = space.sh("lane run --vm --read-only -- sh -ec 'echo 6*7 | own; make --version'");
  EXPECT_THAT(run, Exits(0));
  EXPECT_THAT(run.out, StartsWith("42\nGNU Make"));
}

TEST_F(Base, FetchedAnewIsHeldToTheLock) {
  VmSpace space;
  space.use_own_cache();
  space.timeout = std::chrono::minutes(30);
  space.ok("lane image build --lock lock; sed -i -E 's/^(git .* sha256:).*/\\1'$(printf %064d 0)/ lock");
  const auto before = space.ok("lane image list");
  const auto run = space.sh("lane image build --lock lock --locked --refresh");
  EXPECT_THAT(run, Exits(125));
  EXPECT_THAT(run.err, HasSubstr("have drifted"));
  EXPECT_EQ(space.ok("lane image list"), before);
}

TEST_F(Base, ThatFailsOrIsInterruptedLeavesNothing) {
  VmSpace space;
  space.environment["LANEKEEP_CACHE"] = space.home() + "/cache";
  const auto unknown = space.sh("lane image build --package no-such-package-at-all");
  EXPECT_THAT(unknown, Exits(125));
  EXPECT_THAT(unknown.err, HasSubstr("no-such-package-at-all; name a package of Debian 12"));

  auto build = space.start("build", "env LANEKEEP_VERBOSE=1 lane image build");
  space.await_log("build", "installing the essential");
  // From here on, mmdebstrap has its mounts.
  space.await_log("build", "installing essential packages...");
  const auto log = space.log("build");
  const auto work = log.substr(log.find("/var/tmp/lanekeep-image-"), 30);
  EXPECT_TRUE(path_exists(work));
  build.signal(SIGINT);
  EXPECT_EQ(must(build.wait()), 130);
  EXPECT_FALSE(path_exists(work));
  EXPECT_THAT(must(read_file("/proc/self/mounts")), Not(HasSubstr(work)));
  EXPECT_EQ(space.ok("cd ~/cache; find . -type f"), "./lock\n");
}

}  // namespace
}  // namespace lanekeep::test
