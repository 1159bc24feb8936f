#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <csignal>

#include "common/sys/file.hpp"
#include "common/sys/inheritance.hpp"

namespace lanekeep {
namespace {

constexpr int kWatchMilliseconds = 100;

int marked(int fd) {
  if (fd >= 0) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return fd;
}

int marked_pair(int status, const int* ends) {
  if (status == 0) std::for_each(ends, ends + 2, marked);
  return status;
}

UniqueFd with_blocking(int fd, bool blocking) {
  if (fd >= 0) ::fcntl(fd, F_SETFL, blocking ? 0 : O_NONBLOCK);
  return UniqueFd(fd);
}

// The watcher is the program's own child, so getppid tells it whether that id is still the program's.
[[noreturn]] void watch_over(pid_t program, int lifeline) {
  for (int fd = 0, end = ::getdtablesize(); fd < end; ++fd) {
    if (fd != lifeline) ::close(fd);
  }
  pollfd cut{.fd = lifeline, .events = POLLIN};
  while (::getppid() == program) {
    if (::poll(&cut, 1, kWatchMilliseconds) > 0 && ::getppid() == program) {
      ::kill(program, SIGKILL);
      break;
    }
  }
  ::_exit(0);
}

}  // namespace

int pipe_cloexec(int* ends) { return marked_pair(::pipe(ends), ends); }

int socketpair_cloexec(int* ends) { return marked_pair(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ends); }

UniqueFd socket_cloexec(int domain, int type, bool nonblocking) {
  return with_blocking(marked(::socket(domain, type, 0)), !nonblocking);
}

// On the BSDs a connection starts with its listener's O_NONBLOCK.
UniqueFd accept_cloexec(int listener) {
  return with_blocking(marked(::accept(listener, nullptr, nullptr)), true);
}

ssize_t recvmsg_cloexec(int socket, msghdr& message) {
  const auto count = ::recvmsg(socket, &message, 0);
  if (count >= 0) for_each_passed_descriptor(message, marked);
  return count;
}

Result<Lifeline> own_lifeline() {
  // Never closed, and never written to.
  static const auto& pipe = *new Result<Pipe>(make_pipe());
  if (!pipe) return tl::unexpected(pipe.error());
  return Lifeline{::getpid(), pipe->read.get()};
}

bool die_with(const Lifeline& lifeline) {
  // A signal for the program's whole group must not end the watcher. The caller unblocks them before exec.
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  const pid_t program = ::getpid();
  const pid_t watcher = ::fork();
  if (watcher == 0) watch_over(program, lifeline.fd);
  return watcher > 0;
}

void withhold_unmarked_descriptors() {
  for (int fd = STDERR_FILENO + 1, end = ::getdtablesize(); fd < end; ++fd) marked(fd);
}

void forbid_children() {}

}  // namespace lanekeep
