#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <vector>

#include "lane/relay/own_process.hpp"

namespace lanekeep::run {

void end_with_parent(bool wanted) { ::prctl(PR_SET_PDEATHSIG, wanted ? SIGKILL : 0); }

bool give_up_all_but_streams() {
#ifdef __aarch64__
  constexpr unsigned kArchitecture = AUDIT_ARCH_AARCH64;
#else
  constexpr unsigned kArchitecture = AUDIT_ARCH_X86_64;
#endif
  constexpr auto kLoad = BPF_LD | BPF_W | BPF_ABS;
  constexpr auto kIfEqual = BPF_JMP | BPF_JEQ | BPF_K;
  constexpr auto kReturn = BPF_RET | BPF_K;
  std::vector<sock_filter> filter{
      BPF_STMT(kLoad, offsetof(seccomp_data, arch)), BPF_JUMP(kIfEqual, kArchitecture, 1, 0),
      BPF_STMT(kReturn, SECCOMP_RET_KILL_PROCESS), BPF_STMT(kLoad, offsetof(seccomp_data, nr))};
  for (const unsigned call :
       {SYS_read, SYS_write, SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_madvise, SYS_exit_group}) {
    filter.push_back(BPF_JUMP(kIfEqual, call, 0, 1));
    filter.push_back(BPF_STMT(kReturn, SECCOMP_RET_ALLOW));
  }
  filter.push_back(BPF_STMT(kReturn, SECCOMP_RET_ERRNO | EPERM));
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace lanekeep::run
