#include "guest/lane_servers.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <charconv>

#include <fcntl.h>
#include <atomic>
#include <thread>
#include "common/sys/file.hpp"
#include "guard/kernel/network.hpp"
#include "guest/resolver.hpp"

namespace lanekeep::guest {
namespace {

// The loopback refuses at once. A connection that is still under way after this waits in a server's queue.
constexpr int kRefusalMs = 20;

template <typename Address>
UniqueFd connect_at(const guard::Entrance& entrance, int family, const Address& address) {
  auto socket = entrance.socket(family);
  if (!socket) return {};
  if (::connect(socket->get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      errno != EINPROGRESS)
    return {};
  pollfd wait{socket->get(), POLLOUT};
  ::poll(&wait, 1, kRefusalMs);
  if ((wait.revents & POLLERR) != 0) return {};
  const int on = 1;
  ::setsockopt(socket->get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return std::move(*socket);
}

struct Joined {
  static inline std::atomic<std::size_t> count{0};
  std::array<UniqueFd, 2> ends;

  Joined(UniqueFd one, UniqueFd other) : ends{std::move(one), std::move(other)} { ++count; }
  ~Joined() { --count; }
};

// Through a pipe, so that the bytes are never copied.
void carry_one_way(int from, int to) {
  constexpr int kBulk = 32 << 10;
  constexpr int kBulkPipe = 1 << 20;  // Only for bulk, since the user's pipes have a quota.
  const auto pipe = make_pipe();
  bool grown = false;
  ssize_t held = pipe ? 0 : -1;
  while (held == 0 && (held = ::splice(from, nullptr, pipe->write.get(), nullptr, kBulkPipe, 0)) > 0) {
    if (held >= kBulk && !std::exchange(grown, true)) ::fcntl(pipe->write.get(), F_SETPIPE_SZ, kBulkPipe);
    while (held > 0) {
      const auto sent = ::splice(pipe->read.get(), nullptr, to, nullptr, held, 0);
      if (sent <= 0) return;  // The other way finds that out too, after the peer's last words.
      held -= sent;
    }
  }
  ::shutdown(to, held == 0 ? SHUT_WR : SHUT_RDWR);
}

std::uint32_t hex_value(std::string_view digits) {
  std::uint32_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return value;
}

}  // namespace

UniqueFd connect_in_lane(const guard::Entrance& entrance, std::uint16_t port) {
  const auto by_v4 = [&](in_addr_t host) {
    return connect_at(entrance, AF_INET,
                      sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(host)}});
  };
  if (auto socket = by_v4(INADDR_LOOPBACK)) return socket;
  const sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  if (auto socket = connect_at(entrance, AF_INET6, v6)) return socket;
  return by_v4(guard::kOwnAddress);
}

void join_connections(UniqueFd one, UniqueFd other) {
  if (!one || !other || Joined::count >= wire::Channel::kMostStreams) return;
  const auto joined = std::make_shared<Joined>(std::move(one), std::move(other));
  for (const auto& end : joined->ends) ::fcntl(end.get(), F_SETFL, 0);
  try {
    for (const int way : {0, 1})
      std::thread([joined, way] {
        carry_one_way(joined->ends[way].get(), joined->ends[1 - way].get());
      }).detach();
  } catch (const std::system_error&) {  // There is no thread to spare.
    for (const auto& end : joined->ends) ::shutdown(end.get(), SHUT_RDWR);
  }
}

std::set<std::uint16_t> listening_ports(std::string_view tables) {
  std::set<std::uint16_t> ports;
  for (const auto& line : split(tables, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() < 4 || fields[3] != "0A") continue;
    const auto local = split(fields[1], ':');
    if (local.size() != 2) continue;
    if (local[0].size() == 8 && (ntohl(hex_value(local[0])) & 0xFFFF0000) == kSyntheticNetwork) continue;
    ports.insert(static_cast<std::uint16_t>(hex_value(local[1])));
  }
  return ports;
}

}  // namespace lanekeep::guest
