#include "guard/kernel/network.hpp"

#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

namespace lanekeep::guard {
namespace {

Result<UniqueFd> listen_on(in_addr_t host, std::uint16_t port) {
  UniqueFd listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(host)}};
  const int on = 1;
  if (!listener || ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0) {
    return fail_errno("cannot listen on the lane's port ", port);
  }
  return listener;
}

template <typename Address>
void add_to_loopback(int kernel, std::uint8_t family, const Address& address) {
  const struct {
    nlmsghdr header;
    ifaddrmsg body;
    rtattr attribute;
    Address address;
  } request{{.nlmsg_len = sizeof request, .nlmsg_type = RTM_NEWADDR, .nlmsg_flags = NLM_F_REQUEST},
            {.ifa_family = family,
             .ifa_prefixlen = 8 * sizeof address,
             .ifa_scope = RT_SCOPE_HOST,
             .ifa_index = kLoopbackDevice},
            {.rta_len = RTA_LENGTH(sizeof address), .rta_type = IFA_LOCAL},
            address};
  ::send(kernel, &request, sizeof request, 0);
}

}  // namespace

NewNetwork::NewNetwork() {
  helper_ = ::clone(make, stack_.data() + stack_.size(), CLONE_VM | CLONE_FILES | SIGCHLD, this);
  if (helper_ < 0) error_ = errno;
}

// It shares its parent's memory and runs beside it, so it makes system calls and nothing else.
[[gnu::no_sanitize_address]] int NewNetwork::make(void* self) {
  auto& network = *static_cast<NewNetwork*>(self);
  ifreq request{.ifr_ifrn = {"lo"}};
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  const int any = ::unshare(CLONE_NEWNET) == 0 ? ::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
  if (any >= 0 && ::syscall(SYS_ioctl, any, SIOCSIFFLAGS, &request) == 0) {
    network.namespace_ = static_cast<int>(::syscall(SYS_ioctl, any, SIOCGSKNS));
  }
  if (network.namespace_ < 0) network.error_ = errno;
  if (any >= 0) ::close(any);
  return 0;
}

void NewNetwork::wait() {
  if (helper_ > 0) ::waitpid(std::exchange(helper_, -1), nullptr, 0);
}

Result<> NewNetwork::enter() {
  wait();
  const UniqueFd made(std::exchange(namespace_, -1));
  errno = error_;
  if (!made || ::setns(made.get(), CLONE_NEWNET) != 0) return fail_errno("cannot make the lane's network");
  return {};
}

void add_own_addresses() {
  const UniqueFd kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_ROUTE));
  add_to_loopback(kernel.get(), AF_INET, in_addr{htonl(kOwnAddress)});
  add_to_loopback(kernel.get(), AF_INET6, in6_addr{{{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}}});
}

Result<UniqueFd> listen_on_loopback(std::uint16_t port) { return listen_on(INADDR_LOOPBACK, port); }

Result<UniqueFd> bind_resolver() {
  UniqueFd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(53), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return fail_errno("cannot make the lane's resolver");
  return socket;
}

Result<UniqueFd> listen_on_every_address(std::uint16_t port) { return listen_on(INADDR_ANY, port); }

}  // namespace lanekeep::guard
