#include "guard/host_loopback.hpp"

#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <optional>

#include <netinet/tcp.h>
#include "guard/kernel/features.hpp"
#include "guard/kernel/network.hpp"
#include "guard/kernel/privileges.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::size_t kMostCookies = 65536;

// Once a socket has a device, it takes a capability to change that.
UniqueFd make_loopback_socket(int flags) {
  UniqueFd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  if (socket && ::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTOIFINDEX, &kLoopbackDevice,
                             sizeof kLoopbackDevice) != 0) {
    socket.reset();
  }
  // Nothing answers a call to another machine's address, and the caller should not wait minutes to learn
  // that.
  const int retries = 1;
  if (socket) ::setsockopt(socket.get(), IPPROTO_TCP, TCP_SYNCNT, &retries, sizeof retries);
  return socket;
}

std::optional<std::uint64_t> cookie_of(int socket) {
  std::uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  if (::getsockopt(socket, SOL_SOCKET, SO_COOKIE, &cookie, &size) != 0) return std::nullopt;
  return cookie;
}

sockaddr_in address_of(int socket, decltype(&::getsockname) ask) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ask(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return address;
}

// The cookie of this machine's TCP socket with these two ends.
std::optional<std::uint64_t> cookie_at(const sockaddr_in& own, const sockaddr_in& peer) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question{{.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
             {.sdiag_family = AF_INET,
              .sdiag_protocol = IPPROTO_TCP,
              .idiag_states = ~0U,
              .id = {.idiag_sport = own.sin_port,
                     .idiag_dport = peer.sin_port,
                     .idiag_src = {own.sin_addr.s_addr},
                     .idiag_dst = {peer.sin_addr.s_addr},
                     .idiag_if = kLoopbackDevice,
                     .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const UniqueFd kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG));
  if (::send(kernel.get(), &question, sizeof question, 0) < 0 ||
      ::recv(kernel.get(), &answer, sizeof answer, 0) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  const auto& id = answer.body.id;
  if (id.idiag_dport != peer.sin_port) return std::nullopt;  // Failing a connection, it finds a listener.
  return std::uint64_t{id.idiag_cookie[1]} << 32 | id.idiag_cookie[0];
}

}  // namespace

bool HostLoopback::is_possible() {
  const auto listener = listen_on_loopback(0);
  if (!listener || !make_loopback_socket(0)) return false;
  const auto found = cookie_at(address_of(listener->get(), ::getsockname), {});
  return found && found == cookie_of(listener->get()) &&
         works_in_a_child(0, [] { return drop_privileges() && load_asking_filter(Filter::kAskForSockets); });
}

void HostLoopback::serve(short events) {
  if ((events & POLLIN) == 0) return requests_.reset();  // No process of the lane is left.
  seccomp_notif request{};
  if (::ioctl(fd(), SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return;  // A signal took the caller away.
  // The filters have refused every kind but TCP.
  const auto flags = static_cast<int>(request.data.args[1]);
  const auto socket = make_loopback_socket(flags & SOCK_NONBLOCK);
  if (const auto cookie = socket ? cookie_of(socket.get()) : std::nullopt) {
    if (cookies_.size() == kMostCookies) cookies_.pop_back();
    cookies_.push_front(*cookie);
    const seccomp_notif_addfd gift{.id = request.id,
                                   .flags = SECCOMP_ADDFD_FLAG_SEND,
                                   .srcfd = static_cast<std::uint32_t>(socket.get()),
                                   .newfd_flags = static_cast<std::uint32_t>(flags & O_CLOEXEC)};
    if (::ioctl(fd(), SECCOMP_IOCTL_NOTIF_ADDFD, &gift) >= 0) return;
  }
  const seccomp_notif_resp refusal{.id = request.id, .error = -errno};
  ::ioctl(fd(), SECCOMP_IOCTL_NOTIF_SEND, &refusal);
}

bool HostLoopback::is_from_lane(int connection) const {
  const auto cookie = cookie_at(address_of(connection, ::getpeername), address_of(connection, ::getsockname));
  return cookie && std::ranges::find(cookies_, *cookie) != cookies_.end();
}

}  // namespace lanekeep::guard
