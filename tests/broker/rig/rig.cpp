#include "tests/broker/rig/rig.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <future>

#include "broker/announcement.hpp"
#include "common/sys/descriptor_limit.hpp"
#include "common/wire/exec_call.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::test {
namespace {

constexpr int kMillisecondsToWait = 90'000;

UniqueFd loopback_socket(std::uint16_t port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  UniqueFd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    must<void>(fail_errno("port ", port));
  }
  return socket;
}

bool becomes_readable(int fd, int milliseconds) {
  pollfd readable{fd, POLLIN};
  return ::poll(&readable, 1, milliseconds) == 1;
}

}  // namespace

RawClient::RawClient(std::uint16_t port) : socket_(loopback_socket(port, ::connect)) {}

// A broker that has refused may close first, and the test is about its answer.
void RawClient::send(std::string_view bytes) const { (void)write_all(socket_.get(), bytes); }
void RawClient::end_sending() const { ::shutdown(socket_.get(), SHUT_WR); }

std::string RawClient::read_until(std::string_view text) const {
  std::string bytes;
  while (text.empty() || !contains(bytes, text)) {
    if (!becomes_readable(socket_.get(), kMillisecondsToWait))
      throw std::runtime_error("silence after: " + bytes);
    std::array<char, 65536> buffer;
    const auto count = ::read(socket_.get(), buffer.data(), buffer.size());
    if (count <= 0) break;
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

Rig::Rig() : servers((seal_network(), space)) {
  ::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  setting = {.worktree = space.repo(),
             .unseen = {space.root() + "/state"},
             .scratch = space.root() + "/state/scratch",
             .environment = space.environment,
             .program = space.install().libexec("lane-broker")};
  setting.environment["SSL_CERT_FILE"] = space.environment["CA"];
  setting.environment["REAL_KEY"] = kKey;
  setting.patience.request = std::chrono::seconds(60);
}

Rig::~Rig() = default;

void Rig::open() {
  for (auto& exception : setting.rules.network) exception.to = servers.expand(exception.to);
  for (auto& [name, value] : setting.environment) value = servers.expand(value);
  for (auto& secret : setting.rules.secrets) {
    secret.upstream = servers.expand(secret.upstream);
    for (auto& to : secret.network) to = servers.expand(to);
  }
  handle.reset();
  handle = must(broker::Broker::open(setting));
  for (const auto port : handle->ports()) {
    auto listener = loopback_socket(port, ::bind);
    ::listen(listener.get(), SOMAXCONN);
    must(handle->serve_listener(std::move(listener), port));
  }
  for (const auto& [name, value] : handle->variables()) space.environment[name] = value;
  space.environment[wire::exec_call::kPortVariable] = concat(broker::kProxyPort);
}

std::string Rig::ask(const std::string& request) const {
  const RawClient client(broker::kProxyPort);
  client.send(servers.expand(request));
  client.end_sending();
  return client.read_until();
}

std::vector<std::uint64_t> Rig::gather_events() {
  std::vector<std::uint64_t> requests;
  for (const auto& event : handle->take_events()) {
    events_ += to_json_text(event) + '\n';
    if (event.at("type") == "approval_request") requests.push_back(event.at("id"));
  }
  return requests;
}

Captured Rig::sh_answering(const std::string& script, std::vector<broker::Decision> answers) {
  auto result = std::async(std::launch::async, [&] { return space.sh(script); });
  while (result.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
    for (const auto id : gather_events()) {
      if (answers.empty()) continue;
      must(handle->decide(id, answers.front()));
      answers.erase(answers.begin());
    }
  }
  return result.get();
}

void Rig::await_event(std::string_view text) {
  while (!contains(events_, text)) {
    if (!becomes_readable(handle->event_fd(), kMillisecondsToWait))
      throw std::runtime_error("only: " + events_);
    gather_events();
  }
}

std::string Rig::all_events() {
  for (const auto& event : handle->close()) events_ += to_json_text(event) + '\n';
  std::ranges::replace(events_, '"', '\'');
  return events_;
}

pid_t Rig::broker_pid() const { return std::stoi(space.ok(concat("pgrep -x lane-broker -P ", ::getpid()))); }

}  // namespace lanekeep::test
