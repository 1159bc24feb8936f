#include "guard/kernel/privileges.hpp"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace lanekeep::guard {
namespace {

#include "filters.inc"

using CapabilitySets = std::array<__user_cap_data_struct, 2>;

std::span<const sock_filter> program_of(Filter filter) {
  switch (filter) {
    case Filter::kCompat:
      return kCompatFilter;
    case Filter::kNoInternet:
      return kNoInternetFilter;
    case Filter::kTcpOnly:
      return kTcpOnlyFilter;
    case Filter::kAskForSockets:
      return kAskForSocketsFilter;
    case Filter::kAskBeforeExec:
      return kAskBeforeExecFilter;
    case Filter::kStandard:
      break;
  }
  return kStandardFilter;
}

Result<int> load_with(Filter filter, unsigned long flags) {
  const auto program = program_of(filter);
  const sock_fprog loaded{static_cast<unsigned short>(program.size()),
                          const_cast<sock_filter*>(program.data())};
  // Without this flag, kernels before 5.16 slow every filtered process with a Spectre mitigation that
  // only protects it from itself.
  auto result =
      ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &loaded);
  // gVisor does not know the flag.
  if (result < 0 && errno == EINVAL) result = ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &loaded);
  if (result < 0) return fail_errno("cannot load the system call filter");
  return static_cast<int>(result);
}

}  // namespace

Result<> drop_privileges() {
  // This ends past the last capability, or at once for a process that has none to drop.
  for (int capability = 0; ::prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;) ++capability;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  const CapabilitySets none{};
  if (::syscall(SYS_capset, &header, none.data()) != 0) return fail_errno("cannot drop capabilities");
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return fail_errno("cannot forbid new privileges");
  return {};
}

void wipe_environment() {
  for (char** entry = environ; *entry != nullptr; ++entry) std::memset(*entry, 0, std::strlen(*entry));
}

bool has_privileges() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  CapabilitySets sets{};
  return ::syscall(SYS_capget, &header, sets.data()) != 0 || (sets[0].permitted | sets[1].permitted) != 0 ||
         ::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

Result<> load_filter(Filter filter) {
  TRY(load_with(filter, 0));
  return {};
}

Result<UniqueFd> load_asking_filter(Filter filter) {
  return UniqueFd(
      TRY(load_with(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)));
}

}  // namespace lanekeep::guard
