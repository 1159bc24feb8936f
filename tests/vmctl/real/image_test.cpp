// Building and checking images, and what is said when something that a VM needs is missing.
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class Image : public NeedsVm {};

TEST_F(Image, IsCachedLockedAndVerified) {
  VmSpace space;
  space.use_own_cache();
  const auto first = space.sh("lane image build --lock packages.lock --json >~/first.json");
  ASSERT_THAT(first, Exits(0));
  EXPECT_THAT(first.err, Not(HasSubstr("fetching"))) << "the base is cached apart from the tools";
  EXPECT_THAT(space.read("packages.lock"), ::testing::ContainsRegex("\ngit [^ ]+ sha256:[0-9a-f]{64}\n"));
  EXPECT_EQ(space.ok("lane image build --lock packages.lock --locked --json | jq -r '.cached, .digest'"),
            "true\n" + space.ok("jq -r .digest ~/first.json"));
  EXPECT_THAT(space.ok("lane image list"), ::testing::ContainsRegex("\ntest .* current"));
  EXPECT_THAT(space.sh("lane image verify"), Exits(0));

  space.ok("sed 's/^git [^ ]*/git 1:0.1/' packages.lock >old.lock; cp old.lock ~/before");
  EXPECT_THAT(space.sh("lane image build --lock old.lock --locked"), IsRefusedWith(", not 1:0.1"));
  EXPECT_THAT(space.sh("cmp old.lock ~/before"), Exits(0));
  EXPECT_THAT(space.sh("lane image build --lock none.lock --locked"), IsRefusedWith("no lock file"));
  EXPECT_THAT(space.sh("lane image build --lock README.md"), IsRefusedWith("cannot use the lock file"));
  EXPECT_EQ(space.read("README.md"), "sample\n");

  space.ok("printf x | dd of=$(jq -r .folder ~/first.json)/disk bs=1 seek=99999999 conv=notrunc");
  EXPECT_THAT(space.sh("lane image verify"), IsRefusedWith("its disk does not match its digest"));
  const auto boot = space.sh("lane vm create");
  EXPECT_THAT(boot, Exits(125));
  EXPECT_THAT(boot.err, HasSubstr("its disk does not match its digest"));
  EXPECT_THAT(space.remains(), IsEmpty());

  space.ok("lane image rm test");
  EXPECT_EQ(space.ok("lane image list --json; find ~/cache -size +1M"), "[]\n");
  EXPECT_THAT(space.sh("lane image rm test"), IsRefusedWith("no image 'test'"));
}

TEST_F(Image, WithOtherToolsIsStale) {
  VmSpace space;
  space.ok(concat("mkdir ~/install; cd '", space.install().root, "'; cp -r bin libexec share ~/install"));
  EXPECT_THAT(space.sh("~/install/bin/lane image verify"), Exits(0)) << "an install can be moved";
  space.ok("echo >>~/install/bin/lane-guard");
  EXPECT_THAT(space.sh("~/install/bin/lane run --vm -- true"),
              IsRefusedWith("do not match this lane; run: lane image build --name test"));
  EXPECT_THAT(space.ok("~/install/bin/lane image list"), ::testing::ContainsRegex("\ntest .* stale"));
}

TEST_F(Image, BadRequestsAreRefusedBeforeAnythingIsFetched) {
  VmSpace space;
  space.environment["LANEKEEP_CACHE"] = space.home() + "/cache";
  space.ok("touch git");
  const std::map<std::string, std::string> cases{{"--package 'a;b'", "not the name of a Debian package"},
                                                 {"--package=--help", "not the name of a Debian package"},
                                                 {"--add missing", "No such file"},
                                                 {"--add git", "is lanekeep's own"},
                                                 {"--add git:/usr/bin/git", "is lanekeep's own"},
                                                 {"--name ../x", "cannot name an image"},
                                                 {"--arch vax", "use amd64 or arm64"}};
  for (const auto& [flags, cause] : cases)
    EXPECT_THAT(space.sh("lane image build " + flags), IsRefusedWith(cause));
  EXPECT_FALSE(space.exists(space.home() + "/cache"));
}

TEST_F(Image, AnOrdinaryUserAddsAnAgentRunsItAndAppliesItsWork) {
  VmSpace space(User::kOrdinary);
  space.use_own_cache();
  // The last addition takes the work tree's own path in the guest.
  space.ok(R"(head -c 3M /dev/urandom >large; umask 077; mkdir -p ~/kit/bin
              printf '#!/bin/sh\necho "from $0"\n' >~/agent; chmod +x ~/agent; cp ~/agent ~/kit/bin/tool
              echo odd >~/kit/'a "b" <c>'; head -c 120M /dev/urandom >~/kit/large
              lane image build --add ~/agent --add ~/kit --add README.md:$PWD/)");
  const auto run = space.sh(
      "cd src; lane run --vm -- sh -ec 'pwd; agent; tool; cat /opt/kit/a*; wc -c </opt/kit/large; echo new "
      ">main.c'");
  EXPECT_THAT(run, Exits(0));
  EXPECT_EQ(run.out, "/work/tree/src\nfrom /usr/local/bin/agent\nfrom /usr/local/bin/tool\nodd\n125829120\n");
  EXPECT_THAT(space.remains(), IsEmpty());
  EXPECT_EQ(space.ok("git diff --name-only; lane apply last >/dev/null; cat src/main.c"), "new\n");
}

class Missing : public NeedsVm {};

TEST_F(Missing, EachNeedIsNamedWithItsFixAndNothingIsLeft) {
  VmSpace space;
  // A copy of the install without its link to Lima, and a PATH that gains one program at a time.
  space.ok(concat("mkdir ~/install ~/some; cd '", space.install().root,
                  "'; cp -r bin libexec share ~/install; rm -f ~/install/libexec/lanekeep/limactl"));
  space.environment["LANEKEEP_CACHE"] = space.home() + "/cache";
  const std::vector<std::pair<std::string, std::string>> steps{
      {"git", "install Lima 2.0 or later"},
      {"limactl", "apt-get install qemu-system-"},
      {"qemu-system-$(uname -m)", "apt-get install qemu-utils"},
      {"qemu-img", "apt-get install openssh-client"},
      {"ssh", "no VM image 'test'; run: lane image build"}};
  for (const auto& [added, advice] : steps) {
    space.ok("ln -s $(command -v " + added + ") ~/some");
    for (const std::string command : {"run --vm -- true", "vm create", "vm warm 1"}) {
      EXPECT_THAT(space.sh("PATH=~/some ~/install/bin/lane " + command), IsRefusedWith(advice)) << command;
    }
  }
  EXPECT_THAT(space.remains(), IsEmpty());
  EXPECT_FALSE(space.exists(space.state()));
}

TEST_F(Missing, BadSettingsAreRefusedInOneLine) {
  const VmSpace space;
  const std::map<std::string, std::string> cases{
      {"lane vm create --cpus 0", "--cpus must be more than 0"},
      {"lane vm create --memory lots", "--memory"},
      {"lane vm create --memory 8", "cannot boot in"},
      {"lane vm create --disk 1MiB", "cannot hold the image"},
      {"lane vm create --owner nobody", "--owner takes a process id"},
      {"LANEKEEP_VM_FOLDER='/a b' lane vm create", "set LANEKEEP_VM_FOLDER"},
      {"lane vm warm 3", "at most 2 VMs"},
      {"lane vm warm", "say how many"},
      {"lane vm exec lane-000000000000 -- true", "there is no VM"},
      {"lane vm close ../state", "not the name of a VM"}};
  for (const auto& [command, cause] : cases) EXPECT_THAT(space.sh(command), IsRefusedWith(cause)) << command;
  EXPECT_THAT(space.remains(), IsEmpty());
}

}  // namespace
}  // namespace lanekeep::test
