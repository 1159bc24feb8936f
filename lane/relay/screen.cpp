#include "lane/relay/screen.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "common/sys/file.hpp"
#include "lane/relay/emulator.hpp"

namespace lanekeep::run {
namespace {

constexpr std::size_t kRecentOutput = std::size_t{64} << 10;
constexpr std::size_t kWorthEmulating = std::size_t{256} << 10;
// A lane never waits for the emulator. Past this, it skips to the recent output.
constexpr std::size_t kMostBacklog = std::size_t{2} << 20;
constexpr std::chrono::seconds kTimeToDraw{5};
constexpr const char* kEnterAlternate = "\x1b[?1049h";

}  // namespace

void Screen::add(std::string_view output, Seen seen) {
  modes_.follow(output);
  recent_ += output;
  if (recent_.size() > 4 * kRecentOutput) recent_.erase(0, recent_.size() - kRecentOutput);
  wire::append_frame(backlog_, {wire::FrameType::kData, seen == Seen::kByNobody ? 1U : 0U, output});
  if (backlog_.size() > kMostBacklog) {
    backlog_.clear();
    wire::append_frame(backlog_, {wire::FrameType::kResize, size_});
    wire::append_frame(backlog_,
                       {wire::FrameType::kData, 0,
                        concat("\x18", modes_.is_alternate() ? kEnterAlternate : "\x1b[?1049l", recent())});
  }
  // Every query starts with an escape, and may end in the next piece.
  const bool may_ask = seen == Seen::kByNobody && (socket_ || contains(output, "\x1b"));
  if (may_ask || backlog_.size() >= kWorthEmulating) send_backlog();
}

void Screen::resize(const wire::TerminalSize& size) {
  size_ = size.rows == 0 || size.columns == 0 ? 24U << 16U | 80U : size.rows << 16U | size.columns;
  wire::append_frame(backlog_, {wire::FrameType::kResize, size_});
}

std::string_view Screen::recent() const {
  if (recent_.size() < kRecentOutput) return recent_;
  const auto tail = std::string_view(recent_).substr(recent_.size() - kRecentOutput);
  const auto start = tail.find_first_of("\n\x1b");
  return start == std::string_view::npos ? tail : tail.substr(start);
}

void Screen::send_backlog() {
  is_due_ = true;
  if (socket_ || starts_left_ == 0) return;
  --starts_left_;
  auto ends = make_socket_pair();
  const pid_t pid = ends ? ::fork() : -1;
  if (pid == 0) run_emulator(ends->second.get());
  if (pid < 0) return;
  emulator_.emplace(pid);
  socket_ = std::move(ends->first);
}

// The next one starts with an empty screen.
void Screen::stop_emulator() {
  socket_.reset();
  emulator_.reset();
  sending_.clear();
  received_.clear();
  backlog_.clear();
  wire::append_frame(backlog_, {wire::FrameType::kResize, size_});
  wire::append_frame(
      backlog_, {wire::FrameType::kData, 0, concat(modes_.is_alternate() ? kEnterAlternate : "", recent())});
}

pollfd Screen::wait() const {
  return {socket_.get(), static_cast<short>(is_due_ || !sending_.empty() ? POLLIN | POLLOUT : POLLIN)};
}

void Screen::exchange() {
  if (sending_.empty() && std::exchange(is_due_, false)) sending_.swap(backlog_);
  const auto sent = ::send(socket_.get(), sending_.data(), sending_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) sending_.erase(0, sent);

  std::array<char, 65536> buffer;
  const auto count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count <= 0) return stop_emulator();
  std::string_view rest = received_.append(buffer.data(), count);
  while (true) {
    const auto frame = wire::take_frame(rest);
    if (!frame) return stop_emulator();
    const auto& whole = *frame;
    if (!whole) break;
    if (whole->type == wire::FrameType::kReady) picture_ = whole->payload;
    if (whole->type == wire::FrameType::kData && answers_.size() < kRecentOutput) answers_ += whole->payload;
  }
  received_.erase(0, received_.size() - rest.size());
}

std::optional<std::string> Screen::picture() {
  wire::append_frame(backlog_, {wire::FrameType::kStart});
  send_backlog();
  picture_.reset();
  const auto deadline = std::chrono::steady_clock::now() + kTimeToDraw;
  while (socket_ && !picture_) {
    if (auto ready = wait(); ::poll(&ready, 1, 100) > 0) exchange();
    if (std::chrono::steady_clock::now() > deadline) stop_emulator();
  }
  if (!picture_) return std::nullopt;
  // What the terminal showed before is scrolled away, or covered, and never erased.
  const auto room =
      modes_.is_alternate() ? concat(kEnterAlternate, "\x1b[2J") : std::string(size_ >> 16U, '\n');
  return concat("\x1b[0m", room, *picture_, modes_.entering(), modes_.unfinished());
}

}  // namespace lanekeep::run
