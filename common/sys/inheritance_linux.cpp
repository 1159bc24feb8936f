#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>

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

}  // namespace lanekeep
