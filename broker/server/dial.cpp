#include "broker/server/dial.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "broker/known_registries.hpp"
#include "broker/resolve.hpp"
#include "broker/server/message_reader.hpp"
#include "common/sys/base64.hpp"
#include "common/sys/inheritance.hpp"

namespace lanekeep::broker {
namespace {

constexpr auto kTimeToConnect = std::chrono::seconds(30);
// How long one address has to itself before the next is tried beside it (RFC 8305).
constexpr auto kHeadStart = std::chrono::milliseconds(250);

// A router forgets a connection that is silent for a few minutes, as while a model thinks. The lane's own
// keep-alives end at the broker.
void keep_alive(int socket) {
  const int on = 1;
  const int seconds = 30;
  ::setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
#ifdef TCP_KEEPIDLE
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
#else
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPALIVE, &seconds, sizeof seconds);
#endif
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof seconds);
}

// Empty on failure, with errno set.
UniqueFd start_connecting(const Address& address, std::uint16_t port) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::memcpy(&v4.sin_addr, &address.bytes[address.bytes.size() - sizeof v4.sin_addr], sizeof v4.sin_addr);
  std::memcpy(&v6.sin6_addr, address.bytes.data(), sizeof v6.sin6_addr);
  auto socket = socket_cloexec(address.is_v4() ? AF_INET : AF_INET6, SOCK_STREAM, /*nonblocking=*/true);
  if (!socket) return {};
  keep_alive(socket.get());
  const int status = address.is_v4() ? ::connect(socket.get(), reinterpret_cast<sockaddr*>(&v4), sizeof v4)
                                     : ::connect(socket.get(), reinterpret_cast<sockaddr*>(&v6), sizeof v6);
  return status == 0 || errno == EINPROGRESS ? std::move(socket) : UniqueFd{};
}

Result<Stream> connect_to_any(const Addresses& addresses, std::uint16_t port, Deadline deadline) {
  std::vector<UniqueFd> attempts;
  int failure = 0;  // The first, which is that of the preferred address.
  for (auto next = addresses.begin(); next != addresses.end() || !attempts.empty();) {
    if (next != addresses.end()) {
      auto socket = start_connecting(*next++, port);
      if (!socket && failure == 0) failure = errno;
      if (!socket) continue;
      attempts.push_back(std::move(socket));
    }
    std::vector<pollfd> waiting(attempts.size());
    std::ranges::transform(attempts, waiting.begin(), [](const auto& fd) {
      return pollfd{fd.get(), POLLOUT};
    });
    const bool is_last = next == addresses.end();
    if (!wait_for_any(waiting, is_last ? deadline : after(kHeadStart)) && is_last) break;
    for (auto index = attempts.size(); index-- > 0;) {
      if (waiting[index].revents == 0) continue;
      int error = 0;
      socklen_t size = sizeof error;
      ::getsockopt(attempts[index].get(), SOL_SOCKET, SO_ERROR, &error, &size);
      if (error == 0) return Stream(std::move(attempts[index]));
      if (failure == 0) failure = error;
      attempts.erase(attempts.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }
  return fail(std::strerror(attempts.empty() ? failure : ETIMEDOUT));
}

Result<Link> connect_by_proxy(const Url& proxy, const Destination& to, Traffic traffic, Deadline deadline) {
  const auto addresses = TRY(resolve(proxy.to.host));
  Link link{TRY(connect_to_any(addresses, proxy.to.port, deadline))};
  if (proxy.tls) TRY(link.stream.start_tls(proxy.to.host, deadline));
  if (traffic == Traffic::kPlainHttp) {
    link.proxy = proxy;
    return link;
  }
  Head request{.method = "CONNECT", .target = to.text(), .fields = {{"Host", to.text()}}};
  authorise_at_proxy(request, proxy);
  link.stream.write_by(request.text(), deadline);
  const auto response = MessageReader::make(MessageReader::Expect::kResponseWithoutBody);
  for (std::string no_body; !response->has_head();) {
    if (link.stream.read_by(link.unread, deadline).kind != Step::kMoved) return fail("it did not answer");
    TRY(response->feed(link.unread, no_body));
  }
  if (response->head().status / 100 != 2) return fail("it answered ", response->head().status);
  return link;
}

Result<Link> connect_to(const Destination& to, const Result<Addresses>& addresses,
                        const std::optional<Url>& proxy, Traffic traffic) {
  const auto deadline = after(kTimeToConnect);
  if (!proxy) return Link{TRY(connect_to_any(TRY(Result<Addresses>(addresses)), to.port, deadline))};
  auto link = connect_by_proxy(*proxy, to, traffic, deadline);
  if (!link) return fail("at the operator's proxy: ", link.error().message);
  return link;
}

Event connection_event(const Party& party, std::string_view to, const Ruling& ruling) {
  Event event("connection");
  event.text("to", to).allowed(ruling.allowed).text("purpose", ruling.purpose).text("reason", ruling.reason);
  // A secret's own destinations are not the lane's, and --allow-net would not open them.
  return party.secret == nullptr ? event.text("needs", ruling.needs)
                                 : event.text("secret", party.secret->name);
}

// An upstream called localhost is the operator's way of naming the loopback.
bool is_local_upstream(const Party& party, const Destination& to) {
  return party.secret != nullptr && !party.secret->upstream.empty() && to.host == "localhost";
}

}  // namespace

tl::expected<Link, Refusal> dial(Context& context, const Party& party, const Destination& to,
                                 Traffic traffic) {
  const auto egress = context.amendments.applied_to(
      party.egress, &party == &context.lane ? Egress::Whose::kLanes : Egress::Whose::kKeys);
  const auto ruling = egress.rule_on(to);
  if (!ruling.allowed) return tl::unexpected(deny(context, party, to.text(), ruling));

  // Resolved once: the addresses that are judged are the ones connected to.
  auto addresses = resolve(to.host);
  const auto is_loopback = [](const Address& address) { return scope_of(address) == Scope::kLoopback; };
  const auto proxy = addresses && std::ranges::all_of(*addresses, is_loopback)
                         ? std::optional<Url>{}
                         : operator_proxy(context.setting.environment, to, traffic);
  if (addresses && !is_local_upstream(party, to)) {
    std::optional<Ruling> objection;
    std::erase_if(*addresses, [&](const Address& address) {
      const auto verdict = egress.rule_on(to, address);
      if (!verdict.allowed && !objection) objection = verdict;
      return !verdict.allowed;
    });
    // A proxy is given the name, and might pick any of the addresses.
    if (objection && (addresses->empty() || (proxy && *proxy))) {
      return tl::unexpected(deny(context, party, to.text(), *objection));
    }
  }

  context.events.record(connection_event(party, to.text(), ruling));
  auto link = proxy ? connect_to(to, addresses, *proxy, traffic) : tl::unexpected(proxy.error());
  if (link) {
    link->tracked = context.amendments.track(link->stream.fd(), to, addresses.value_or(Addresses{}));
    if (link->tracked) return std::move(*link);
    return tl::unexpected(deny(context, party, to.text(), {.reason = "the operator has closed it"}));
  }
  return tl::unexpected(Refusal{502, concat("cannot reach ", to.text(), ": ", link.error().message)});
}

Refusal deny(Context& context, const Party& party, std::string_view to, const Ruling& ruling) {
  context.events.record(connection_event(party, to, ruling));
  Refusal refusal{403, concat(to, " is denied: ", ruling.reason, '.')};
  if (ruling.needs.empty()) return refusal;
  if (party.secret == nullptr) {
    refusal.flag = ways_to_allow(ruling.needs);
    refusal.message +=
        " If the task needs it, ask the operator, who can allow it at once with `lane allow`, or from the "
        "start with: lane run " +
        refusal.flag;
  } else {
    refusal.message += concat(" The operator can add ", ruling.needs, " to the \"network\" of the secret ",
                              party.secret->name, '.');
  }
  return refusal;
}

void authorise_at_proxy(Head& request, const Url& proxy) {
  if (proxy.user.empty()) return;
  const auto pair = percent_decode(proxy.user) + (contains(proxy.user, ":") ? "" : ":");
  request.fields.push_back({"Proxy-Authorization", "Basic " + to_base64(pair)});
}

}  // namespace lanekeep::broker
