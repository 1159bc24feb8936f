// An arm64 guest on an x86-64 host.
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class Architecture : public NeedsVm {};

// Installing arm64 packages runs their scripts. The emulator for those is registered in a user namespace of
// the test's own (Linux 6.7 and later), so the host's binfmt_misc stays as it is.
constexpr const char* kBuildInNamespace = R"sh(
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
printf %s ":arm64:M::$magic:$mask:$EMULATOR:F" >/proc/sys/fs/binfmt_misc/register
# mmdebstrap looks for it in this one place.
[ -e /usr/bin/qemu-aarch64-static ] || mount -t overlay -o "lowerdir=${EMULATOR%/*}:/usr/bin" none /usr/bin
exec lane image build --arch arm64 --tools "$TOOLS"
)sh";

TEST_F(Architecture, AnArm64GuestRunsALaneUnderEveryLayer) {
  const auto tools = variable("LANEKEEP_TEST_ARM64_TOOLS");
  const auto emulator = find_program("qemu-aarch64-static", variable("PATH"));
  if (tools.empty() || !emulator || current_user() != User::kRoot) {
    constexpr const char* kNeeds = "this needs root, and the arm64 tools and emulator of ./dev test --all";
    ASSERT_FALSE(in_ci()) << kNeeds;
    GTEST_SKIP() << kNeeds;
  }
  VmSpace space;
  space.environment.insert({{"TOOLS", tools}, {"EMULATOR", *emulator}});
  space.environment["LANEKEEP_IMAGE"] = "test-arm64";
  space.write(space.home() + "/build", kBuildInNamespace);
  auto build = space.start("build",
                           "unshare --user sh -c 'echo waiting; until [ $(id -u) = 0 ]; do sleep 0.1; done; "
                           "exec unshare -m sh -e ~/build'");
  space.await_log("build", "waiting");
  for (const auto* map : {"/gid_map", "/uid_map"})
    must(write_file(concat("/proc/", build.pid(), map), "0 0 65536"));
  ASSERT_EQ(must(build.wait()), 0) << space.log("build");

  const auto run =
      space.sh(R"(lane run --vm --run-dir ~/run -- sh -c 'uname -m; git log --format=%s; echo new >a
                                 git add a; echo $?; /usr/lib/git-core/git add a; echo $?
                                 git=/usr/lib/git-core/git; $git init -q ~/control; cp a ~/control
                                 $git -C ~/control add a; echo $?')");
  EXPECT_THAT(run, Exits(3));
  EXPECT_EQ(run.out, "aarch64\nfirst\n86\n128\n0\n");
  EXPECT_THAT(run.err, HasSubstr("emulated, and so slow: its image is for arm64"));
  EXPECT_EQ(
      space.ok(
          "jq -r '.changes[].path, .contract.seal.status, .contract.syscalls.status' ~/run/manifest.json"),
      "a\nenforced\nenforced\n");
  EXPECT_THAT(space.remains(), IsEmpty());
}

}  // namespace
}  // namespace lanekeep::test
