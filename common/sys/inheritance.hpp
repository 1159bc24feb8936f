// What a started program gets from this one: no descriptor but its streams and, if asked, no longer a life.
// Linux has a flag for each. Elsewhere it takes more work, to the same effect.
#pragma once

#include <sys/socket.h>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep {

// Each is the call that it is named for, with errno, but every descriptor that it makes is close-on-exec.
int pipe_cloexec(int* ends);
int socketpair_cloexec(int* ends);  // Unix stream sockets.
UniqueFd socket_cloexec(int domain, int type, bool nonblocking = false);
UniqueFd accept_cloexec(int listener);  // The connection blocks, whatever the listener does.
ssize_t recvmsg_cloexec(int socket, msghdr& message);

template <typename Visit>
void for_each_passed_descriptor(msghdr& message, const Visit& visit) {
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr; header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t at = 0; at < header->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
      visit(fd);
    }
  }
}

// How a child tells that this process has ended. Taken before the fork.
struct Lifeline {
  pid_t parent = 0;
  int fd = -1;  // Where the kernel does not watch for us: a pipe that the parent holds open.
};
Result<Lifeline> own_lifeline();

// These run between fork and exec, and allocate nothing.

// Has this process killed when its parent ends. False, with errno set, if that cannot be promised.
bool die_with(const Lifeline& lifeline);
// Catches any descriptor that another thread had made, and not yet marked, at the fork.
void withhold_unmarked_descriptors();
// Makes every later fork fail, where the kernel has seccomp. It is a second line of defence for a program
// that is trusted, and no sandbox.
void forbid_children();

}  // namespace lanekeep
