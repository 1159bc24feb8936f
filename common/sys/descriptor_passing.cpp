#include "common/sys/descriptor_passing.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "common/sys/file.hpp"
#include "common/sys/inheritance.hpp"

namespace lanekeep {
namespace {

struct ControlBuffer {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int) * kMostPassedDescriptors)> bytes{};
};

}  // namespace

Result<> send_with_descriptors(int socket, std::string_view bytes, std::span<const int> descriptors) {
  if (descriptors.size() > kMostPassedDescriptors) return fail("too many descriptors for one message");
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  ControlBuffer control;
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (!descriptors.empty()) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  }
  while (true) {
    const auto sent = ::sendmsg(socket, &message, MSG_NOSIGNAL);
    if (sent >= 0) return write_all(socket, bytes.substr(sent));
    if (errno != EINTR && errno != EAGAIN) return fail_errno("cannot pass a descriptor");
    pollfd writable{.fd = socket, .events = POLLOUT};
    ::poll(&writable, 1, -1);
  }
}

ssize_t receive_with_descriptors(int socket, std::span<char> buffer, std::vector<UniqueFd>& descriptors) {
  iovec data{buffer.data(), buffer.size()};
  ControlBuffer control;
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.bytes.data(),
                 .msg_controllen = control.bytes.size()};
  const auto count = recvmsg_cloexec(socket, message);
  if (count >= 0) for_each_passed_descriptor(message, [&](int fd) { descriptors.emplace_back(fd); });
  return count;
}

}  // namespace lanekeep
