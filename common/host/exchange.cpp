#include "common/host/exchange.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <atomic>
#include <thread>

#include "common/host/interruption.hpp"

namespace lanekeep {
namespace {

constexpr std::size_t kLongestComplaint = 1024;

// Reads a command's stderr as it comes, since a full pipe would stall its stdout too. Only the end is kept.
class Complaints {
 public:
  explicit Complaints(UniqueFd errors) : errors_(std::move(errors)), reader_([this] { read(); }) {}
  ~Complaints() {
    abandoned_ = true;
    if (reader_.joinable()) reader_.join();
  }

  // As one line, once the command has ended.
  std::string take() {
    reader_.join();
    return join(split(trim(text_), '\n'), "; ");
  }

 private:
  void read() {
    std::array<char, 4096> buffer;
    while (!abandoned_ && interruption::ending_signal() == 0) {
      pollfd readable{.fd = errors_.get(), .events = POLLIN};
      if (::poll(&readable, 1, 50) <= 0) continue;
      const auto count = ::read(errors_.get(), buffer.data(), buffer.size());
      if (count <= 0) return;
      text_.append(buffer.data(), count);
      text_.erase(0, text_.size() - std::min(text_.size(), kLongestComplaint));
    }
  }

  UniqueFd errors_;
  std::string text_;
  std::atomic<bool> abandoned_{false};
  std::thread reader_;
};

}  // namespace

Result<StartedClient> start_client(Program client) {
  auto [ours, theirs] = TRY(make_socket_pair());
  auto errors = TRY(make_pipe());
  client.streams = {theirs.get(), theirs.get(), errors.write.get()};
  auto process = TRY(spawn(client));
  return StartedClient{std::move(ours), std::move(errors.read), std::move(process)};
}

Result<> exchange(Program client, const std::function<Result<>(int)>& talk, const Blame& blame) {
  return exchange(TRY(start_client(std::move(client))), talk, blame);
}

Result<> exchange(StartedClient client, const std::function<Result<>(int)>& talk, const Blame& blame) {
  auto& [ours, errors, process] = client;
  Complaints stderr_text(std::move(errors));

  auto talked = talk(ours.get());
  if (!talked && talked.error().code == EINTR) return talked;
  // If the other end was still talking, it fails because we hung up, and ours is the first failure.
  char unread = 0;
  const bool we_hung_up = !talked && ::recv(ours.get(), &unread, 1, MSG_DONTWAIT) != 0 &&
                          talked.error().code != EPIPE && talked.error().code != ECONNRESET;
  if (we_hung_up) return talked;
  ours.reset();
  const auto complaints = stderr_text.take();
  TRY(interruption::check());
  const int status = TRY(process.wait());
  return status == 0 ? talked : tl::unexpected(blame(status, complaints));
}

}  // namespace lanekeep
