#include "lane/relay/detachable.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::run {
namespace {

constexpr std::array kNoStreams{-1, -1, -1};
constexpr int kLastWordsMs = 200;  // For a terminal that has stopped taking output.
constexpr std::chrono::milliseconds kFalseSizeTime{100};

std::uint32_t packed_size(const wire::TerminalSize& size) { return size.rows << 16U | size.columns; }

}  // namespace

UniqueFd reopen_terminal(int fd) {
  const char* name = ::ttyname(fd);
  UniqueFd own(name == nullptr ? -1 : ::open(name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  return own ? std::move(own) : UniqueFd(::fcntl(fd, F_DUPFD_CLOEXEC, 3));
}

Detachable::Detachable(std::optional<UserTerminal>& terminal, Detaching detaching, int starter)
    : terminal_(terminal),
      detaching_(detaching),
      starter_(starter),
      attached_(detaching != Detaching::kAtOnce) {
  if (!attached_) terminal_.emplace(kNoStreams);
}

Detachable::~Detachable() {
  on_detach = nullptr;
  restore_title();
  // `lane attach` prints the verdict next, whatever state a killed program has left its terminal in.
  if (attachment_.client) unwritten_ += screen_.modes().leaving();
  flush();
  terminal_.emplace(kNoStreams);
}

Result<> Detachable::start(wire::Channel& channel, const wire::TerminalSize& size, UniqueFd pty) {
  channel_ = &channel;
  pty_ = std::move(pty);
  if (!pty_) channel.add_sink(wire::kTerminalStream, TRY(open_file("/dev/null", O_WRONLY)));
  if (attached_ && terminal_) attachment_.screen = reopen_terminal(terminal_->screen());
  screen_.resize(size_ = size);
  return {};
}

std::string_view Detachable::read_pty(std::span<char> buffer) {
  const auto count = pty_ ? ::read(pty_.get(), buffer.data(), buffer.size()) : 0;
  if (count > 0) return {buffer.data(), static_cast<std::size_t>(count)};
  if (count == 0 || (errno != EAGAIN && errno != EINTR)) pty_.reset();
  return {};
}

Result<> Detachable::show(std::string_view output) {
  if (unwritten_.size() > wire::kLongestPayload) return fail("the lane overran its channel");
  screen_.add(output, attached_ ? Screen::Seen::kByTerminal : Screen::Seen::kByNobody);
  if (attached_) unwritten_ += output;
  flush();
  return {};
}

void Detachable::flush() {
  if (!attachment_.screen) return;
  if (!announcement_.empty() && screen_.modes().is_at_rest()) {
    if (!std::exchange(title_saved_, true)) unwritten_ += "\x1b[22;2t";
    unwritten_ += concat("\x1b]2;", announcement_, "\a\x1b]9;", announcement_, '\a');
    announcement_.clear();
  }
  const auto count =
      unwritten_.empty() ? 0 : ::write(attachment_.screen.get(), unwritten_.data(), unwritten_.size());
  // A terminal that has gone is noticed by its keys.
  unwritten_.erase(0, count >= 0 ? count : errno == EAGAIN || errno == EINTR ? 0 : unwritten_.size());
  channel_->pause_sink(wire::kTerminalStream, !unwritten_.empty());
}

void Detachable::announce(std::string_view text) {
  announcement_ = "lane: " + printable(text);
  flush();
}

void Detachable::restore_title() {
  announcement_.clear();
  if (std::exchange(title_saved_, false)) unwritten_ += "\x1b[23;2t";
}

std::string Detachable::read_keys() {
  const auto now = DetachKeys::Clock::now();
  if (true_size_due_ && now >= *true_size_due_) {
    true_size_due_.reset();
    channel_->send(wire::FrameType::kResize, packed_size(size_));
  }
  auto keys = screen_.take_answers();
  if (!attached_ || !terminal_) return keys;
  const auto typed = terminal_->read_keys();
  const bool lost = terminal_->is_gone() && outlives_terminal();
  if (!lost) keys += keys_.filter(typed, now);
  if (lost || keys_.were_typed()) detach();
  return keys;
}

void Detachable::resize() {
  const auto terminal = terminal_ ? terminal_->describe() : std::nullopt;
  if (!terminal || channel_ == nullptr) return;
  screen_.resize(size_ = terminal->size);
  channel_->send(wire::FrameType::kResize, packed_size(size_));
}

int Detachable::watch(std::vector<pollfd>& watched) const {
  watched.push_back({unwritten_.empty() ? pty_.get() : -1, POLLIN});
  watched.push_back({attachment_.client                 ? attachment_.client.get()
                     : attached_ && channel_ != nullptr ? starter_
                                                        : -1,
                     POLLIN});
  watched.push_back({unwritten_.empty() ? -1 : attachment_.screen.get(), POLLOUT});
  watched.push_back(screen_.wait());
  return keys_.is_holding() || true_size_due_ ? static_cast<int>(kFalseSizeTime.count()) : -1;
}

void Detachable::serve(std::span<const pollfd> polled) {
  if (polled[2].revents != 0) flush();
  if (polled[3].revents != 0) screen_.exchange();
  if (polled[1].revents == 0) return;
  std::array<char, 64> bytes;
  const auto count = ::recv(polled[1].fd, bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count > 0) return resize();
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (outlives_terminal()) return detach();
  ::kill(::getpid(), SIGKILL);  // `lane run` was killed, and its lane goes with it.
}

bool Detachable::take_hang_up() {
  if (!outlives_terminal()) return false;
  if (!attachment_.client) detach();
  return true;
}

void Detachable::detach() {
  if (!std::exchange(attached_, false)) return;
  restore_title();
  unwritten_ += screen_.modes().leaving() + (screen_.modes().is_alternate() ? "" : "\x1b[999B\r\n");
  flush();
  for (pollfd room{attachment_.screen.get(), POLLOUT};
       !unwritten_.empty() && ::poll(&room, 1, kLastWordsMs) > 0;)
    flush();
  unwritten_.clear();
  if (channel_ != nullptr) channel_->pause_sink(wire::kTerminalStream, false);
  terminal_.emplace(kNoStreams);
  detaching_ = Detaching::kByKeysOrLoss;
  keys_ = {};
  if (on_detach) on_detach();
  if (attachment_.client) ::send(attachment_.client.get(), &kDetachedByte, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  attachment_ = {};
}

void Detachable::attach(Attachment attachment) {
  detach();
  attachment_ = std::move(attachment);
  attached_ = true;
  const int screen = attachment_.screen.get();
  terminal_.emplace(std::array{attachment_.keyboard.get(), screen, screen}).claim();
  resize();
  if (auto picture = screen_.picture()) {
    unwritten_ = std::move(*picture);
  } else {
    const auto& modes = screen_.modes();
    unwritten_ = modes.is_alternate() ? concat("\x1b[?1049h", modes.entering(), modes.unfinished())
                                      : concat(modes.entering(), screen_.recent());
    force_redraw();
  }
  flush();
}

// A program draws itself anew when its window changes, and some only if the size is another.
void Detachable::force_redraw() {
  channel_->send(wire::FrameType::kResize, packed_size(size_) + 1);
  true_size_due_ = DetachKeys::Clock::now() + kFalseSizeTime;
}

}  // namespace lanekeep::run
