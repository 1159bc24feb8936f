// Where user namespaces are really forbidden: under AppArmor, and in a default Docker container.
#include "tests/guard/apparmor.hpp"
#include "tests/guard/guarded.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class WhereNamespacesAreForbidden : public NeedsVm {
 protected:
  static void TearDownTestSuite() { space_.reset(); }

  // As root, in a guest that these tests share.
  static Captured in_guest(const std::string& script) {
    if (!space_) boot();
    return space_->sh("lane vm exec $VM --root -- sh -c " + shell_quote("PATH=$PATH:/usr/sbin; " + script));
  }

  // As an ordinary user whose shell is under `profile`.
  static Captured under(const std::string& profile, const std::string& script) {
    return in_guest(
        concat("install -d -o agent /work/task; cd /work/task; setpriv --reuid agent --regid agent "
               "--clear-groups sh -c ",
               shell_quote(concat("echo exec ", profile, " >/proc/self/attr/apparmor/exec; exec sh -c ",
                                  shell_quote(script)))));
  }

  // `command` finds a work tree, and a file that is no part of it.
  static Captured in_container(const std::string& options, const std::string& command) {
    return in_guest(
        concat("mkdir -p /work/box/task; echo canary >/work/box/key; chown -R 1000:1000 /work/box; "
               "docker run --rm --network none --user 1000:1000 -v /work/box:/box -w /box/task --tmpfs /tmp ",
               options, " small ", command));
  }

 private:
  static void boot() {
    auto& space = space_.emplace();
    space.environment["LANEKEEP_IMAGE"] = "test-docker";
    space.ok("lane image build --package docker.io --package docker-compose");
    space.environment["VM"] =
        trim(space.ok(concat("lane vm create --memory 1GiB --disk 3GiB --owner ", ::getpid())));
    space.ok(concat("mkdir ../kit; cp -a ",
                    shell_join({apparmor_folder(), source_path("tests/guard/vm/prepare_guest.sh"),
                                space.install().share("apparmor/lanekeep")}),
                    " ../kit; rm -r ../kit/apparmor/usr/share ../kit/apparmor/usr/lib/*/gconv\n"
                    "lane vm copy-in $VM ../kit kit; lane vm exec $VM --root -- /work/kit/prepare_guest.sh"));
  }

  static inline std::optional<VmSpace> space_;
};

TEST_F(WhereNamespacesAreForbidden, TheProfileLetsThePackagesProgramsThroughAppArmorAndNoOthers) {
  const std::string guard = "/usr/bin/lane-guard";
  const Strings rules{"no-namespace", "no-capability"};
  for (const auto& rule : rules) {
    const auto refused = under(rule, guard + " -- true");
    EXPECT_THAT(refused, Exits(125));
    EXPECT_THAT(refused.err, HasSubstr("install lanekeep's profile"));
    EXPECT_THAT(under(rule, guard + " --best-effort -- true").err, HasSubstr("files is partial"));
  }
  ASSERT_THAT(in_guest("apparmor_parser -r /work/kit/lanekeep"), Exits(0));
  for (const auto& rule : rules) {
    EXPECT_THAT(under(rule, guard + " -- cat /proc/self/attr/apparmor/current").out,
                StartsWith("lanekeep-guard "));
    EXPECT_THAT(under(rule, guard + " --profile compat -- unshare -rm true"), Exits(0));
    EXPECT_THAT(under(rule, "unshare -rm true"), Exits(1));
  }
  // The supervisor waits for a plan, so its profile can be read meanwhile.
  const auto supervisor = under(rules[0],
                                "sleep 3 | /usr/libexec/lanekeep/lane-guest supervise & sleep 2; cat "
                                "/proc/$!/attr/apparmor/current; wait");
  EXPECT_THAT(supervisor.out, StartsWith("lanekeep-guest "));
}

TEST_F(WhereNamespacesAreForbidden, ADefaultContainerIsRefusedAndTheFixThatIsGivenWorks) {
  const auto refused = in_container("", guarded("touch ran"));
  ASSERT_THAT(refused, Exits(125));
  const auto start = refused.err.find("--security-opt");
  ASSERT_NE(start, std::string::npos) << refused.err;
  const auto fix = refused.err.substr(start, refused.err.find(", or pass") - start);
  for (const char* user : {"", " --user 0:0 --tmpfs /box/task"})
    EXPECT_THAT(in_container(fix + user, guarded("touch new && test ! -e /box/key")), Exits(0)) << user;
}

TEST_F(WhereNamespacesAreForbidden, InADefaultContainerBestEffortKeepsWhatIsLeft) {
  const auto* script = "touch new && echo started; cat /box/key";
  const auto lane = in_container("", guarded(script, "--best-effort"));
  EXPECT_EQ(lane.out, "started\n");
  EXPECT_THAT(lane.err, HasSubstr("files is partial"));
  EXPECT_EQ(in_container("", "sh -c " + shell_quote(script)).out, "started\ncanary\n");
}

}  // namespace
}  // namespace lanekeep::test
