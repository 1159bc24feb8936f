// What a VM on a Mac relies on, as far as Linux can show it. Seccomp stands in for the Mac's sandbox.
#include "tests/portability/posix_install.hpp"
#include "vmctl/host.hpp"
#include "vmctl/instance.hpp"

namespace lanekeep::test {
namespace {

using ::testing::AllOf;

constexpr const image::Architecture& kArm = image::kArchitectures[1];

class VzKeeper : public ::testing::Test {
 protected:
  VzKeeper() {
    space.write("refuse_calls.py", must(read_file(source_path("tests/guard/refuse_calls.py"))));
    space.write("lease", vm::encode(vm::Lease{vm::now() + std::chrono::minutes(1), ""}));
    space.environment.insert(
        {{"LANEKEEP_QEMU_FOLDER", space.repo()}, {"LANEKEEP_QEMU_PROGRAM", space.repo() + "/sandbox-exec"}});
  }

  // Has lane-qemu keep `script`, in a sandbox that fails these calls.
  [[nodiscard]] Captured keep(const std::string& refused, const std::string& script) const {
    space.write("sandbox-exec",
                concat("#!/bin/sh\necho \"$1 $2\" >profile; shift 2\nexec python3 refuse_calls.py ", refused,
                       " -- \"$@\"\n"));
    return space.sh(concat("chmod +x sandbox-exec; ", space.install().libexec("lane-qemu"),
                           " --keep-vz 2222 /bin/sh -c ", shell_quote(script)));
  }

  Workspace space;
};

TEST_F(VzKeeper, StartsLimaOnlyWhereTheSandboxIsFoundToHold) {
  const std::map<std::string, std::string> leaks{{"", "TCP"},
                                                 {"sendto=EPERM", "TCP"},
                                                 {"connect=EPERM", "UDP"},
                                                 {"connect=ETIMEDOUT sendto=EPERM", "TCP"}};
  for (const auto& [refused, protocol] : leaks) {
    const auto kept = keep(refused, "touch started");
    EXPECT_THAT(kept, Exits(125)) << refused;
    EXPECT_THAT(vm::cause_in_lima_log(kept.err),
                StartsWith("the sandbox does not keep Lima from " + protocol));
    EXPECT_FALSE(space.exists("started"));
  }
  EXPECT_THAT(keep("connect=EPERM sendto=EPERM", "touch started"), Exits(0));
  EXPECT_TRUE(space.exists("started"));
  EXPECT_THAT(space.read("profile"),
              AllOf(StartsWith("-p (version 1)"), HasSubstr(R"((deny network-outbound (remote ip "*:*")))"),
                    ::testing::EndsWith("(allow network-outbound (remote tcp \"localhost:2222\"))\n")));
}

TEST_F(VzKeeper, EndsLimaWithTheLease) {
  space.ok("mkdir lima");
  EXPECT_THAT(keep("connect=EPERM sendto=EPERM", "rm lease; exec sleep 600"), Exits(137));
  EXPECT_EQ(space.read("lima/_ending"), "its lease is gone");
}

TEST(MacVm, TheTemplateLeavesTheProcessorToLimaAndGivesVzItsConsoleAndPort) {
  const auto text = must(read_file(source_path("image/lima.yaml")));
  EXPECT_THAT(vm::fill_template(text, {.emulated = false}, kArm),
              AllOf(HasSubstr("vmType: qemu"), HasSubstr("aarch64: \"\"\n"), HasSubstr("console=ttyAMA0"),
                    HasSubstr("localPort: 0\n")));
  EXPECT_THAT(vm::fill_template(text, {.emulated = false, .vz = true, .ssh_port = 2222}, kArm),
              AllOf(HasSubstr("vmType: vz"), HasSubstr("console=hvc0"), HasSubstr("localPort: 2222\n")));
  EXPECT_THAT(error_of(vm::check_instance(R"({"config": {"vmType": "qemu"}})", "vz")), HasSubstr("vmType"));
}

TEST(MacVm, FirmwareIsFoundBesideHomebrewsQemu) {
  const Workspace space;
  space.ok(R"(mkdir -p bin Cellar/qemu/bin Cellar/qemu/share/qemu; touch Cellar/qemu/bin/qemu
              ln -s ../Cellar/qemu/bin/qemu bin)");
  const auto found = [&] { return vm::firmware_of(space.repo() + "/bin/qemu", kArm, space.home()); };
  EXPECT_EQ(found(), "");
  space.ok("touch Cellar/qemu/share/qemu/edk2-aarch64-code.fd");
  EXPECT_EQ(found(), space.repo() + "/Cellar/qemu/share/qemu/edk2-aarch64-code.fd");
}

TEST(MacVm, VzIsRefusedWhereNothingWouldSealIt) {
  const Workspace space;
  const auto made = space.sh(
      "mkdir bin; ln -s /bin/false bin/limactl; PATH=$PWD/bin:$PATH LANEKEEP_VM_TYPE=VZ lane vm create");
  EXPECT_THAT(made, Exits(125));
  EXPECT_THAT(made.err, HasSubstr("vz runs only on a Mac"));
  EXPECT_THAT(space.sh("LANEKEEP_VM_TYPE=kvm lane vm create").err, HasSubstr("give qemu or vz"));
}

TEST(MacVm, DoctorSaysWhatToInstall) {
  Workspace space;
  use_posix_install(space);
  add_guest_tools(space);
  space.ok("mkdir bin; ln -s $(which git ssh qemu-img) bin");
  const std::string doctor = R"(PATH=$PWD/bin "$POSIX/bin/lane" doctor)";
  const auto bare = space.sh(doctor);
  EXPECT_THAT(bare, Exits(1));
  EXPECT_THAT(bare.out, AllOf(HasSubstr("problem  vm"), HasSubstr("brew install lima qemu"),
                              HasSubstr("brew install podman"), HasSubstr("install Docker or Podman"),
                              Not(HasSubstr("apt-get"))));

  space.ok("ln -s /bin/true bin/podman");
  const auto with_engine = space.sh(doctor);
  EXPECT_THAT(with_engine, Exits(0));
  EXPECT_THAT(with_engine.out, AllOf(HasSubstr("note     vm"), HasSubstr("ok       engine"),
                                     HasSubstr("brew install skopeo")));
}

}  // namespace
}  // namespace lanekeep::test
