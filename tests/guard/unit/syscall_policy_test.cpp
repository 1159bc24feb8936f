// Runs the compiled programs, for both architectures, as the kernel would.
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/socket.h>

#include "guard/seccomp/condense.hpp"
#include "guard/seccomp/policy.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::guard {
namespace {

std::uint32_t answer_to(const Instructions& program, const seccomp_data& call) {
  return test::must(run_filter(program, call));
}

class SyscallPolicy : public ::testing::TestWithParam<const char*> {
 protected:
  [[nodiscard]] int number_of(const std::string& name) const {
    return ::seccomp_syscall_resolve_name_arch(architecture, name.c_str());
  }

  [[nodiscard]] std::uint32_t ruling(const std::vector<sock_filter>& program, const std::string& name,
                                     std::uint64_t first = 0, std::uint64_t second = 0) const {
    return answer_to(program, {.nr = number_of(name), .arch = architecture, .args = {first, second}});
  }

  const std::uint32_t architecture = ::seccomp_arch_resolve_name(GetParam());
  const std::vector<sock_filter> standard = test::must(compile_filter(Filter::kStandard, GetParam()));
  const std::vector<sock_filter> compat = test::must(compile_filter(Filter::kCompat, GetParam()));
};
INSTANTIATE_TEST_SUITE_P(, SyscallPolicy, ::testing::Values("x86_64", "aarch64"),
                         [](const auto& row) { return row.param; });

TEST_P(SyscallPolicy, ExactlyTheTablesCallsAreAllowed) {
  std::set<int> listed;
  for (const auto& row : allowed_calls()) {
    EXPECT_FALSE(row.why.empty());
    if ((row.filters & only(Filter::kStandard)) == 0) continue;
    for (const auto& name : split(row.calls, ' ')) {
      const bool known = ::seccomp_syscall_resolve_name(name.c_str()) != __NR_SCMP_ERROR;
      if (known || architecture == ::seccomp_arch_native())
        listed.insert(known ? number_of(name) : recent_call_number(name));
    }
  }
  for (int number = 0; number < 4096; ++number) {
    EXPECT_EQ(answer_to(standard, {.nr = number, .arch = architecture}) == SECCOMP_RET_ALLOW,
              listed.contains(number))
        << number;
  }
}

TEST_P(SyscallPolicy, DangerousCallsFailWithTheChosenError) {
  for (const auto* program : {&standard, &compat}) {
    for (const char* name :
         {"io_uring_setup", "clone3", "keyctl", "kexec_load", "init_module", "reboot", "settimeofday"}) {
      EXPECT_EQ(ruling(*program, name), SECCOMP_RET_ERRNO | ENOSYS) << name;
    }
    for (const char* name : {"bpf", "perf_event_open", "open_by_handle_at"}) {
      EXPECT_EQ(ruling(*program, name), SECCOMP_RET_ERRNO | EPERM) << name;
    }
    for (const std::uint64_t request : {0x5412UL, 0x541cUL, 0xffffffff00005412UL}) {
      EXPECT_EQ(ruling(*program, "ioctl", 0, request), SECCOMP_RET_ERRNO | EPERM);
    }
    EXPECT_EQ(ruling(*program, "ioctl", 0, 0x5413), SECCOMP_RET_ALLOW);
  }
}

TEST_P(SyscallPolicy, OnlyFourSocketFamiliesExist) {
  for (std::uint64_t family = 1; family < 64; ++family) {
    const bool usual = family == AF_UNIX || family == AF_INET || family == AF_INET6 || family == AF_NETLINK;
    EXPECT_EQ(ruling(standard, "socket", family),
              usual ? SECCOMP_RET_ALLOW : SECCOMP_RET_ERRNO | EAFNOSUPPORT)
        << family;
  }
  EXPECT_EQ(ruling(standard, "socket", (1UL << 32) | AF_VSOCK), SECCOMP_RET_ERRNO | EAFNOSUPPORT);
}

TEST_P(SyscallPolicy, OnlyCompatNests) {
  for (const char* name : {"clone", "unshare", "mount", "pivot_root"}) {
    EXPECT_EQ(ruling(standard, name, CLONE_NEWUSER), SECCOMP_RET_ERRNO | EPERM) << name;
    EXPECT_EQ(ruling(compat, name, CLONE_NEWUSER), SECCOMP_RET_ALLOW) << name;
  }
}

TEST_P(SyscallPolicy, WithoutANetworkNamespaceOnlyPlainTcpIsLeft) {
  const auto tcp = test::must(compile_filter(Filter::kTcpOnly, GetParam()));
  EXPECT_EQ(ruling(tcp, "socket", AF_INET, SOCK_STREAM | SOCK_CLOEXEC), SECCOMP_RET_ALLOW);
  EXPECT_EQ(ruling(tcp, "socket", AF_UNIX, SOCK_DGRAM), SECCOMP_RET_ALLOW);
  for (const int type : {SOCK_DGRAM, SOCK_RAW, SOCK_SEQPACKET})
    EXPECT_EQ(ruling(tcp, "socket", AF_INET, type), SECCOMP_RET_ERRNO | EACCES);
}

TEST_P(SyscallPolicy, ForeignAbisEndTheProcess) {
  for (const std::uint32_t foreign : {AUDIT_ARCH_I386, AUDIT_ARCH_ARM}) {
    EXPECT_EQ(answer_to(standard, {.nr = 3, .arch = foreign}), SECCOMP_RET_KILL_PROCESS);
  }
  EXPECT_NE(answer_to(standard, {.nr = 0x40000000, .arch = architecture}),
            SECCOMP_RET_ALLOW);  // x32's read.
}

}  // namespace
}  // namespace lanekeep::guard
