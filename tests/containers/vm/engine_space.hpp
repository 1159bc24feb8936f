// VMs whose image has the container engine, and one of them for the tests to share.
#pragma once

#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {

// Makes the image `base` from the guest's busybox, in a lane.
inline constexpr const char* kImportBase =
    "mkdir -p /tmp/base/bin && cp /bin/busybox /tmp/base/bin && /tmp/base/bin/busybox --install "
    "/tmp/base/bin "
    "&& tar -C /tmp/base --owner 0 --group 0 -c . | docker import - base >/dev/null";

struct EngineSpace : VmSpace {
  EngineSpace();
};

// Its VM has the repository at /work/repo, the image `base`, and a registry on the host's loopback.
class Containers : public NeedsVm {
 protected:
  void SetUp() override;
  static void TearDownTestSuite();

  // `lane vm exec` with these flags, for a script that stops at its first failure.
  static std::string exec(const std::string& flags, const std::string& script);
  static Captured in_lane(const std::string& script, const std::string& flags = "");
  static Captured unguarded(const std::string& script, const std::string& flags = "");
  // The flag for this policy, which is approved.
  static std::string with_policy(const std::string& text);

  static inline std::optional<EngineSpace> space;
  static inline std::optional<Child> registry_process;
  static inline std::string registry;  // As a lane names it.
};

// Exit 0, and exactly this on stdout.
::testing::Matcher<Captured> Prints(const std::string& text);

}  // namespace lanekeep::test
