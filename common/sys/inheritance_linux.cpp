#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstddef>

#include "common/sys/inheritance.hpp"

namespace lanekeep {

int pipe_cloexec(int* ends) { return ::pipe2(ends, O_CLOEXEC); }

int socketpair_cloexec(int* ends) { return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends); }

UniqueFd socket_cloexec(int domain, int type, bool nonblocking) {
  return UniqueFd(::socket(domain, type | SOCK_CLOEXEC | (nonblocking ? SOCK_NONBLOCK : 0), 0));
}

UniqueFd accept_cloexec(int listener) {
  return UniqueFd(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
}

ssize_t recvmsg_cloexec(int socket, msghdr& message) { return ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC); }

Result<Lifeline> own_lifeline() { return Lifeline{.parent = ::getpid()}; }

bool die_with(const Lifeline& lifeline) {
  return ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == lifeline.parent;
}

void withhold_unmarked_descriptors() {}  // Each is marked by the call that makes it.

void forbid_children() {
  constexpr auto kLoad = BPF_LD | BPF_W | BPF_ABS;
  constexpr auto kIfEqual = BPF_JMP | BPF_JEQ | BPF_K;
  constexpr auto kReturn = BPF_RET | BPF_K;
  auto filter = std::to_array<sock_filter>({
      BPF_STMT(kLoad, offsetof(seccomp_data, nr)),
#ifdef SYS_fork
      BPF_JUMP(kIfEqual, SYS_fork, 6, 0),
      BPF_JUMP(kIfEqual, SYS_vfork, 5, 0),
#endif
      // A filter cannot read clone3's flags. On ENOSYS the C library uses clone.
      BPF_JUMP(kIfEqual, SYS_clone3, 0, 1),
      BPF_STMT(kReturn, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_JUMP(kIfEqual, SYS_clone, 0, 3),
      BPF_STMT(kLoad, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_THREAD, 1, 0),
      BPF_STMT(kReturn, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(kReturn, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{filter.size(), filter.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

}  // namespace lanekeep
