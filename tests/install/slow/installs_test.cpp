// Each way to install, with no checkout in sight, used by an ordinary user in place and in a VM.
#include <pwd.h>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/install/support/installed.hpp"
#include "tests/install/support/readme.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

constexpr std::chrono::minutes kSlowStep{60};

std::string as_caller(const std::string& script, const std::string& folder = "/") {
  const auto ran = must(capture({.argv = {"bash", "-ec", script}, .folder = folder}, {.timeout = kSlowStep}));
  if (ran.status != 0) throw std::runtime_error(concat(script, '\n', ::testing::PrintToString(ran)));
  return ran.out;
}

// A throw-away Debian that holds only apt and what it needs, and the workspace.
class FreshMachine {
 public:
  FreshMachine(const VmSpace& space, const std::string& suite)
      : space_(space), folder_(must(TempFolder::make("/var/tmp/lanekeep-test-"))) {
    as_caller(
        concat(
            R"sh(mirror=${LANEKEEP_DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
                        unshare --mount mmdebstrap --quiet --variant=apt --include=mount --dpkgopt=force-unsafe-io \
                          --aptopt='APT::Install-Recommends "false"' --aptopt='APT::Get::Assume-Yes "true"' )sh",
            suite, " root $mirror"),
        folder_.path());
    const passwd* user = ::getpwnam("lanekeep-test");
    as_root(
        concat("apt-get update -qq; printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d; chmod +x "
               "/usr/sbin/policy-rc.d\n",
               "echo lanekeep-test:x:", user->pw_uid, ':', user->pw_gid, "::", space.home(),
               ":/bin/sh >>/etc/passwd"));
  }

  std::string as_root(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    return inside({"env", "DEBIAN_FRONTEND=noninteractive", "PATH=/usr/sbin:/usr/bin"}, script);
  }

  std::string as_user(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    const passwd* user = ::getpwnam("lanekeep-test");
    Strings prefix{"setpriv",
                   concat("--reuid=", user->pw_uid),
                   concat("--regid=", user->pw_gid),
                   "--clear-groups",
                   "env",
                   "-i"};
    for (const auto& assignment : to_assignments(space_.environment)) prefix.push_back(assignment);
    return inside(prefix, script);
  }

  // Lima is in no Debian release, so a user adds it by hand.
  void add_lima() const {
    as_caller(concat("install ", shell_quote(real_limactl()), " root/usr/local/bin"), folder_.path());
  }

 private:
  [[nodiscard]] std::string inside(const Strings& prefix, const std::string& script) const {
    return as_caller(concat(shell_join({source_path("tests/install/slow/enter_root.sh"),
                                        folder_.path() + "/root", space_.root()}),
                            ' ', shell_join(prefix), " bash -ec ", shell_quote(script)),
                     space_.repo());
  }

  const VmSpace& space_;
  TempFolder folder_;
};

class Installs : public NeedsVm {
 protected:
  void SetUp() override {
    NeedsVm::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (!can_make_packages() || current_user() != User::kRoot)
      GTEST_SKIP() << "this needs root, on Debian or Ubuntu, to make a machine of its own";
    space.emplace(User::kOrdinary);
    space->use_own_cache();
  }

  // Installs what a VM needs, by the list that the .deb recommends.
  static void use_in_vm(const FreshMachine& machine) {
    machine.as_root("apt-get install -qq " +
                    as_caller(concat("dpkg-deb --field ", packages().deb, " Recommends | tr -d ,")));
    machine.add_lima();
    machine.as_user(kUseInVm);
  }

  std::optional<VmSpace> space;
};

TEST_F(Installs, DebBringsAllThatItNeedsAndLeavesNothingWhenRemoved) {
  const FreshMachine machine(*space,
                             std::string(trim(as_caller(". /etc/os-release; echo $VERSION_CODENAME"))));
  space->ok(concat("mkdir -p ../clone/build/dist; cp ", packages().deb, " ../clone/build/dist"));
  use_install(*space, "/usr");
  for (const auto& command : readme_commands(CommandKind::kInstall))
    machine.as_root(concat(R"(sudo() { "$@"; }; cd ../clone; )", command.line));
  machine.as_user(kUseInPlace);
  EXPECT_THAT(machine.as_user("lane doctor"), HasSubstr("lacks limactl"));
  use_in_vm(machine);

  machine.as_root("apt-get install --reinstall ../clone/build/dist/*.deb");
  EXPECT_THAT(machine.as_user("lane list"), HasSubstr("completed"));
  EXPECT_EQ(machine.as_root("apt-get purge -qq lanekeep >&2; find /usr /etc -name '*lanekeep*' -o -name lane "
                            "-o -name 'lane[-.]*'"),
            "");
}

// Debian 13 has another libgit2 than Debian 12 and Ubuntu 24.04, and AppArmor 4.
TEST_F(Installs, TarballNeedsOnlyGitOnAnotherReleaseWhoseAppArmorReadsTheProfile) {
  const FreshMachine machine(*space, "trixie");
  machine.as_root("apt-get install -qq git");
  space->ok(
      concat("cd; tar -xf ", packages().tarball, "; mv lanekeep-* 'my tools'; cp ", packages().deb, " ."));
  use_install(*space, space->home() + "/my tools");
  machine.as_user(kUseInPlace);
  use_in_vm(machine);

  // The parser is unpacked and not installed, and only parses: nothing here may reach this kernel's policy.
  EXPECT_EQ(machine.as_root(R"(cd /tmp; apt-get download -qq apparmor; dpkg-deb --extract apparmor*.deb aa
                               dpkg-deb --raw-extract ~lanekeep-test/*.deb aa; DPKG_ROOT=/tmp/aa aa/DEBIAN/postinst configure
                               $(find aa -name apparmor_parser -type f -executable) --skip-kernel-load --skip-cache --names \
                                 --base aa/etc/apparmor.d -I aa/etc/apparmor.d aa/etc/apparmor.d/lanekeep | sort)"),
            "lanekeep-guard\nlanekeep-guest\nlanekeep-lane\n");
}

TEST(Deb, LintianFindsNoErrorOrWarning) {
  if (!find_program("lintian", variable("PATH"))) GTEST_SKIP() << "lintian is not installed";
  EXPECT_EQ(as_caller("lintian --allow-root --fail-on none " + packages().deb), "");
}

// It builds the latest commit. CMAKE_CXX_COMPILER_LAUNCHER, if set, reaches that build.
using Clone = NeedsVm;
TEST_F(Clone, RunsTheReadmesDevCommandsAndItsInstallOutlivesIt) {
  VmSpace space(User::kOrdinary);
  space.use_own_cache();
  const auto clone = space.root() + "/lanekeep";
  as_caller(concat("git clone -q ", shell_quote("file://" + source_path("")), ' ', clone));
  for (const auto& command : readme_commands(CommandKind::kDev)) {
    if (!command.line.starts_with("./dev test")) as_caller(command.line, clone);  // That one runs this test.
  }
  EXPECT_THAT(as_caller("ls build/dist", clone), ::testing::ContainsRegex("tar.gz\n.*deb\n"));
  as_caller("umask 022; cmake --install build --prefix ../prefix", clone);
  must(remove_tree(clone));

  use_install(space, space.root() + "/prefix");
  space.ok(kUseInPlace);
  space.ok(kUseInVm);
  EXPECT_THAT(space.ok("man -w lane"), StartsWith(space.root() + "/prefix"));
}

}  // namespace
}  // namespace lanekeep::test
