#include "lane/run/published_ports.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include "common/sys/inheritance.hpp"

namespace lanekeep::run {
namespace {

template <typename Address>
Result<UniqueFd> listen_at(int family, Address& address) {
  auto listener = socket_cloexec(family, SOCK_STREAM, /*nonblocking=*/true);
  const int on = 1;
  socklen_t size = sizeof address;
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  if (!listener || ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(listener.get(), any, size) != 0 || ::listen(listener.get(), SOMAXCONN) != 0 ||
      ::getsockname(listener.get(), any, &size) != 0) {
    return fail_errno("cannot listen");
  }
  return listener;
}

}  // namespace

Result<Publication> Publication::parse(std::string_view text) {
  const auto colon = text.find(':');
  const auto port = parse_number(text.substr(colon + 1)).value_or(0);
  const auto host_port = parse_number(text.substr(0, colon));
  if (port == 0 || port > UINT16_MAX || !host_port || *host_port > UINT16_MAX) {
    return fail("cannot publish '", text.substr(0, 100),
                "': write PORT or HOST_PORT:PORT, each from 1 to 65535; the address is always your loopback");
  }
  return Publication{static_cast<std::uint16_t>(*host_port), static_cast<std::uint16_t>(port)};
}

Result<Publication> PublishedPorts::add(Publication wanted) {
  if (std::ranges::count(open_, wanted, &Open::publication) != 0) return wanted;
  const auto refuse = [&](const Error& error) {
    return fail("cannot publish port ", wanted.port, " at your port ", wanted.host_port, ": ",
                std::strerror(error.code), "; give another as HOST_PORT:", wanted.port,
                ", or 0:", wanted.port, " for any that is free");
  };
  sockaddr_in v4{
      .sin_family = AF_INET, .sin_port = htons(wanted.host_port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto first = listen_at(AF_INET, v4);
  if (!first) return refuse(first.error());
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = v4.sin_port, .sin6_addr = in6addr_loopback};
  auto second = listen_at(AF_INET6, v6);
  // Otherwise `localhost` would lead some programs to the lane, and others to that server.
  if (!second && second.error().code == EADDRINUSE) return refuse(second.error());
  wanted.host_port = ntohs(v4.sin_port);
  open_.push_back({wanted, {std::move(*first), std::move(second).value_or(UniqueFd())}});
  return wanted;
}

void PublishedPorts::remove(const Publication& publication) {
  std::erase_if(open_, [&](const Open& open) { return open.publication == publication; });
}

std::vector<Publication> PublishedPorts::all() const {
  std::vector<Publication> publications(open_.size());
  std::ranges::transform(open_, publications.begin(), &Open::publication);
  return publications;
}

void PublishedPorts::watch(std::vector<pollfd>& watched) const {
  for (const auto& open : open_) {
    for (const auto& listener : open.listeners) watched.push_back({listener.get(), POLLIN});
  }
}

void PublishedPorts::serve(std::span<const pollfd> polled, Running& lane) const {
  for (std::size_t i = 0; i < polled.size(); ++i) {
    auto connection = polled[i].revents != 0 ? accept_cloexec(polled[i].fd) : UniqueFd();
    if (!connection) continue;
    const int on = 1;
    ::setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    (void)lane.open(std::move(connection), concat(open_.at(i / 2).publication.port));
  }
}

}  // namespace lanekeep::run
