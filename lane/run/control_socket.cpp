#include "lane/run/control_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/host/digest.hpp"
#include "common/sys/descriptor_passing.hpp"
#include "common/sys/file.hpp"
#include "common/sys/inheritance.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::run {
namespace {

constexpr std::size_t kMostCallers = 32;

// As bind(2) or connect(2). A path that is too long for an address is named from its own folder.
int use_socket_at(int (*use)(int, const sockaddr*, socklen_t), int socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const bool fits = path.size() < sizeof address.sun_path;
  const UniqueFd here(fits ? -1 : ::open(".", O_RDONLY | O_CLOEXEC));
  if (!fits && (!here || ::chdir(parent_of(path).c_str()) != 0)) return -1;
  concat(fits ? path : name_of(path)).copy(address.sun_path, sizeof address.sun_path - 1);
  const int result = use(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  return fits || ::fchdir(here.get()) == 0 ? result : -1;
}

void send_reply(const Call& call, const Strings& words) {
  const auto bytes = wire::encode_words(words);
  ::send(call.connection.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace

void Call::accept(Strings reply) const {
  reply.insert(reply.begin(), "ok");
  send_reply(*this, reply);
}

void Call::refuse(const std::string& reason) const { send_reply(*this, {"no", reason}); }

void ControlSocket::close() {
  if (std::exchange(key_, {}).empty()) return;
  listener_.reset();
  callers_.clear();
  ::unlink(folder_.control_socket().c_str());
  ::unlink(folder_.control_key().c_str());
}

Result<> ControlSocket::listen() {
  key_ = random_hex(16);
  const auto path = folder_.control_socket();
  ::unlink(path.c_str());
  auto listener = socket_cloexec(AF_UNIX, SOCK_STREAM, /*nonblocking=*/true);
  if (use_socket_at(::bind, listener.get(), path) != 0 || ::listen(listener.get(), SOMAXCONN) != 0)
    return fail_errno("cannot listen on ", path);
  TRY(write_file(folder_.control_key(), key_));
  listener_ = std::move(listener);
  return {};
}

void ControlSocket::watch(std::vector<pollfd>& watched) const {
  watched.push_back({listener_.get(), POLLIN});
  for (const auto& caller : callers_) watched.push_back({caller.call.connection.get(), POLLIN});
}

std::vector<Call> ControlSocket::take_calls(std::span<const pollfd>& polled) {
  const auto own = polled.first(1 + callers_.size());
  polled = polled.subspan(own.size());
  std::vector<Call> calls;
  std::size_t index = 0;
  callers_.remove_if([&](Caller& caller) {
    if (own[++index].revents == 0) return false;
    auto& [call, unread] = caller;
    std::array<char, 65536> buffer;
    const auto count = receive_with_descriptors(call.connection.get(), buffer, call.descriptors);
    if (count <= 0 || call.descriptors.size() > 2) return true;
    auto words = wire::take_words(unread.append(buffer.data(), count)).value_or(Strings{});
    if (!words) return false;
    // A caller that has stopped waiting has been told that nothing was done.
    if ((own[index].revents & POLLHUP) != 0) return true;
    // By their digests, so that the time taken says nothing of the key.
    if (words->size() < 2 || sha256_of(words->front()) != sha256_of(key_)) {
      call.refuse("only the operator can do this, and never from a lane");
      return true;
    }
    call.words.assign(words->begin() + 1, words->end());
    calls.push_back(std::move(call));
    return true;
  });
  if (own[0].revents == 0) return calls;
  if (auto connection = accept_cloexec(listener_.get())) callers_.push_back({{std::move(connection)}});
  if (callers_.size() > kMostCallers) callers_.pop_front();
  return calls;
}

Result<Reply> call_lane(const registry::LaneFolder& folder, const Strings& request,
                        std::chrono::milliseconds patience, std::span<const int> descriptors) {
  const auto absent = tl::unexpected(Error{"its command is not running", ENOENT});
  Strings words{TRY(read_file(folder.control_key()))};
  if (words[0].empty()) return absent;
  words.insert(words.end(), request.begin(), request.end());
  auto connection = socket_cloexec(AF_UNIX, SOCK_STREAM);
  if (use_socket_at(::connect, connection.get(), folder.control_socket()) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return absent;
    return fail_errno("cannot connect to ", folder.control_socket());
  }
  if (!wire::send_words(connection.get(), words, descriptors)) return absent;
  if (pollfd answer{connection.get(), POLLIN}; ::poll(&answer, 1, static_cast<int>(patience.count())) <= 0) {
    return tl::unexpected(
        Error{"the process that runs it does not answer; it may be stopped by Ctrl-Z, or waiting for your "
              "answer to a question",
              ETIMEDOUT});
  }
  auto reply = wire::receive_words(connection.get());
  if (!reply) return absent;
  if (reply->words[0] != "ok") return fail(reply->words.back());
  return Reply{std::move(connection), {reply->words.begin() + 1, reply->words.end()}};
}

}  // namespace lanekeep::run
