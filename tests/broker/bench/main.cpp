// Both ends of tests/bench/broker.sh.
//   tunnel serve LANE_BROKER       starts a server and a broker that allows it; prints their ports, and two
//                                  free ones for the peers
//   tunnel WORK PORT [SERVER_PORT] does WORK at PORT, through a CONNECT to SERVER_PORT if that is given
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "broker/announcement.hpp"
#include "broker/broker.hpp"
#include "common/sys/file.hpp"

namespace lanekeep {
namespace {

constexpr std::size_t kBulk = std::size_t{512} << 20;
constexpr std::size_t kPiece = std::size_t{256} << 10;
constexpr int kRoundTrips = 5000;
constexpr int kConnections = 500;

Result<UniqueFd> loopback(std::uint16_t port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  UniqueFd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return socket;
  return fail_errno("port ", port);
}

std::string port_of(const UniqueFd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return concat(ntohs(address.sin_port));
}

Result<> give(int socket, std::size_t count) {
  const std::string piece(std::min(count, kPiece), 'x');
  for (; count > 0; count -= piece.size()) TRY(write_all(socket, piece));
  return {};
}

Result<> take(int socket, std::size_t count) {
  for (std::string piece(std::min(count, kPiece), '\0'); count > 0;) {
    const auto got = ::read(socket, piece.data(), std::min(count, piece.size()));
    if (got <= 0) return fail("the stream ended early");
    count -= got;
  }
  return {};
}

// The first byte says what to do: send bulk, take bulk, or else echo.
Result<> answer(int socket) {
  std::array<char, 4096> bytes{};
  ::recv(socket, bytes.data(), 1, MSG_PEEK);
  if (bytes[0] == 'd') return take(socket, 1).and_then([&] { return give(socket, kBulk); });
  if (bytes[0] == 'u') return take(socket, 1 + kBulk).and_then([&] { return give(socket, 1); });
  for (ssize_t count = 0; (count = ::read(socket, bytes.data(), bytes.size())) > 0;) {
    TRY(write_all(socket, {bytes.data(), static_cast<std::size_t>(count)}));
  }
  return {};
}

Result<> serve(const std::string& program) {
  const auto server = TRY(loopback(0, ::bind));
  auto proxy = TRY(loopback(0, ::bind));
  ::listen(server.get(), SOMAXCONN);
  ::listen(proxy.get(), SOMAXCONN);
  auto spare = std::array{TRY(loopback(0, ::bind)), TRY(loopback(0, ::bind))};
  const auto ports =
      concat(port_of(server), ' ', port_of(proxy), ' ', port_of(spare[0]), ' ', port_of(spare[1]));
  const auto broker =
      TRY(broker::Broker::open({.rules = {.network = {{"127.0.0.1:" + port_of(server), "a benchmark"}}},
                                .environment = {},
                                .program = program}));
  TRY(broker->serve_listener(std::move(proxy), broker::kProxyPort));
  for (auto& socket : spare) socket.reset();
  print(ports + '\n');
  std::thread([events = broker->event_fd()] { (void)read_all(events); }).detach();
  while (true) {
    const UniqueFd socket(::accept(server.get(), nullptr, nullptr));
    (void)answer(socket.get());
  }
}

Result<UniqueFd> reach(const Strings& words) {
  auto socket = TRY(loopback(static_cast<std::uint16_t>(parse_number(words.at(1)).value_or(0)), ::connect));
  if (words.size() < 3) return socket;
  TRY(write_all(socket.get(), concat("CONNECT 127.0.0.1:", words[2], " HTTP/1.1\r\n\r\n")));
  std::string head;
  for (std::array<char, 512> bytes{}; !head.ends_with("\r\n\r\n");) {
    const auto count = ::read(socket.get(), bytes.data(), bytes.size());
    if (count <= 0) return fail("the proxy refused: ", head);
    head.append(bytes.data(), count);
  }
  if (!contains(head, " 200 ")) return fail("the proxy refused: ", head);
  return socket;
}

Result<> work(const Strings& words) {
  const auto& what = words.at(0);
  if (what == "serve") return serve(words.at(1));
  // "connect:FILE" opens each tunnel with the file's bytes.
  const bool connecting = what.starts_with("connect:");
  const auto message = connecting ? TRY(read_file(what.substr(8))) : std::string(200, 'x');
  for (int connection = 0; connection < (connecting ? kConnections : 1); ++connection) {
    const auto socket = TRY(reach(words));
    if (what == "download" || what == "upload") {
      TRY(write_all(socket.get(), what.substr(0, 1)));
      if (what == "upload") TRY(give(socket.get(), kBulk));
      return take(socket.get(), what == "upload" ? 1 : kBulk);
    }
    for (int trip = 0; trip < (connecting ? 1 : kRoundTrips); ++trip) {
      TRY(write_all(socket.get(), message));
      TRY(take(socket.get(), message.size()));
    }
  }
  return {};
}

}  // namespace
}  // namespace lanekeep

int main(int argc, char** argv) {
  ::signal(SIGPIPE, SIG_IGN);
  const auto done =
      argc < 3 ? lanekeep::fail("see tests/bench/broker.sh") : lanekeep::work({argv + 1, argv + argc});
  if (!done) lanekeep::print_error(done.error().message + '\n');
  return done ? 0 : 1;
}
