#include "guest/resolver.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace lanekeep::guest {
namespace {

constexpr std::size_t kMostWaitingQueries = 256;

// These lead to the broker even where they are not allowed, so that a try is on record. The lane's own
// servers cannot have them.
constexpr std::array<std::uint16_t, 3> kUsualPorts{22, 80, 443};

bool is_own_name(const std::string& name) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return name == "localhost" || name.ends_with(".localhost") || name == to_lower(host.data());
}

}  // namespace

void Resolver::take_query() {
  std::array<char, 1500> packet;
  Asked asked;
  socklen_t size = sizeof asked.from;
  const auto count =
      ::recvfrom(fd(), packet.data(), packet.size(), 0, reinterpret_cast<sockaddr*>(&asked.from), &size);
  auto query = parse_dns_query({packet.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
  if (!query) return;
  asked.query = std::move(*query);
  const auto& name = asked.query.name;
  if (is_own_name(name)) return reply(asked, DnsStatus::kFound, INADDR_LOOPBACK);
  // Servers look up the names of their visitors' addresses, and mean to reach nothing by it.
  if (name.empty() || name.ends_with(".in-addr.arpa") || name.ends_with(".ip6.arpa"))
    return reply(asked, DnsStatus::kNoSuchName);
  if (waiting_.size() == kMostWaitingQueries) return reply(asked, DnsStatus::kFailure);
  channel_.send(wire::FrameType::kResolve, next_id_, name);
  waiting_.emplace(next_id_++, std::move(asked));
}

void Resolver::answer(std::uint32_t id, std::string_view ports) {
  const auto found = waiting_.extract(id);
  if (found.empty()) return;
  const auto& asked = found.mapped();
  const auto& name = asked.query.name;
  if (ports.empty()) return reply(asked, DnsStatus::kNoSuchName);
  if (!asked.query.wants_address) return reply(asked, DnsStatus::kFound);
  if (names_.size() == kMostNames && !names_.contains(name)) return reply(asked, DnsStatus::kFailure);
  // None ends in 0 or 255, which some programs take for a network's own.
  const auto index = static_cast<std::uint32_t>(names_.size());
  auto& known =
      names_.try_emplace(name, Known{kSyntheticNetwork | index / 250 << 8 | (index % 250 + 1)}).first->second;
  bool open = false;
  for (const auto& port : split(ports, ' '))
    open = open_port(name, known, static_cast<std::uint16_t>(parse_number(port).value_or(0))) || open;
  for (const auto port : kUsualPorts) open_port(name, known, port);
  // A server of the lane's has the port on every address, and would be taken for the one that was meant.
  reply(asked, open ? DnsStatus::kFound : DnsStatus::kFailure, known.address);
}

void Resolver::reply(const Asked& asked, DnsStatus status, std::uint32_t address) const {
  const auto packet = dns_reply(asked.query, status, address);
  ::sendto(fd(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&asked.from),
           sizeof asked.from);
}

bool Resolver::open_port(const std::string& name, Known& known, std::uint16_t port) {
  if (known.ports.contains(port)) return true;
  auto listener = entrance_.socket(AF_INET);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(known.address)}};
  const int on = 1;
  if (!listener || ::setsockopt(listener->get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(listener->get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener->get(), SOMAXCONN) != 0) {
    return false;
  }
  listen_(std::move(*listener), concat(name, ':', port));
  known.ports.insert(port);
  return true;
}

}  // namespace lanekeep::guest
