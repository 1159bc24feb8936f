#include "broker/server/tunnel.hpp"

#include <poll.h>

#include "broker/server/splice.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::broker {
namespace {

// Bulk goes from socket to socket through a pipe, and is never copied.
class Splicer {
 public:
  // Null where there is no splice(2), or no pipe to spare.
  static std::unique_ptr<Splicer> make() {
    // Pipes count against a limit that the operator's other programs share.
    static std::atomic<int> pipes{0};
    Seat seat(pipes, 16);
    auto pipe = seat ? make_splice_pipe(kPipeSize) : std::nullopt;
    return std::unique_ptr<Splicer>(pipe ? new Splicer(std::move(seat), std::move(*pipe)) : nullptr);
  }

  [[nodiscard]] bool is_empty() const { return held_ == 0; }
  Step fill(int from) {
    const auto step = Step::of(splice_bytes(from, pipe_.write.get(), kPipeSize), POLLIN);
    held_ += step.count;
    return step;
  }
  Step drain(int to) {
    const auto step = Step::of(splice_bytes(pipe_.read.get(), to, held_), POLLOUT);
    held_ -= step.count;
    return step;
  }

 private:
  static constexpr int kPipeSize = 1 << 20;

  Splicer(Seat seat, Pipe pipe) : seat_(std::move(seat)), pipe_(std::move(pipe)) {}

  Seat seat_;
  Pipe pipe_;
  std::size_t held_ = 0;
};

// One direction of a tunnel.
class Flow {
 public:
  Flow(Stream& from, Stream& to) : from_(from), to_(to) {}

  std::string pending;
  bool held = false;  // While set, bytes gather in `pending` and none is written.

  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] bool is_broken() const { return broken_; }
  [[nodiscard]] pollfd wait() const { return ended_ ? pollfd{-1} : wait_; }

  // Moves bytes until it would block, or until the other direction is due a turn.
  void advance() {
    for (int turn = 0; turn < 32 && !ended_; ++turn) {
      const bool writing = !held && (!pending.empty() || (splicer_ && !splicer_->is_empty()));
      // A small read has emptied the socket. Asking again would add a system call to every round trip.
      const auto step = writing                          ? write()
                        : std::exchange(emptied_, false) ? Step{Step::kBlocked, 0, POLLIN}
                                                         : read();
      if (step.kind == Step::kBlocked) {
        wait_ = {writing ? to_.fd() : from_.fd(), step.wait_for};
        return;
      }
      if (step.kind != Step::kMoved) return end(writing, step);
      if (held) break;
    }
    wait_ = {to_.fd(), POLLOUT};  // There is more to do at once, or as soon as there is room.
  }

 private:
  Step read() {
    if (splicer_) return splicer_->fill(from_.fd());
    const auto step = from_.read(pending);
    constexpr std::size_t kBulk = std::size_t{32} << 10;
    if (step.count >= kBulk && !held && from_.is_plain() && to_.is_plain()) splicer_ = Splicer::make();
    emptied_ = step.kind == Step::kMoved && step.count < kBulk && from_.is_plain();
    return step;
  }

  Step write() {
    if (pending.empty()) return splicer_->drain(to_.fd());
    const auto step = to_.write(pending);
    pending.erase(0, step.count);
    return step;
  }

  // After a failed write the other direction goes on, since the peer's last words may still be unread.
  void end(bool writing, const Step& step) {
    ended_ = true;
    broken_ = !writing && step.kind == Step::kBroken;
    splicer_.reset();
    if (!writing) to_.end_writing();
  }

  Stream& from_;
  Stream& to_;
  std::unique_ptr<Splicer> splicer_;
  pollfd wait_{-1};
  bool emptied_ = false;
  bool ended_ = false;
  bool broken_ = false;
};

// Once one side has finished, how long the other may stay silent.
constexpr auto kHalfOpenTime = std::chrono::minutes(10);

}  // namespace

void run_tunnel(Stream& client, std::string client_unread, Link& link, std::chrono::milliseconds patience,
                const std::function<bool(const Hello&)>& approves) {
  Flow out(client, link.stream);
  Flow in(link.stream, client);
  out.pending = std::move(client_unread);
  out.held = true;
  in.pending = std::move(link.unread);

  HelloReader reader;
  std::size_t inspected = 0;
  auto hello_deadline = kNever;
  std::array<pollfd, 2> waits{{{.revents = POLLIN}, {.revents = POLLIN}}};
  while (true) {
    if (waits[0].revents != 0) out.advance();
    if (out.held && !out.pending.empty()) {
      if (inspected == 0) hello_deadline = after(patience);
      const auto& hello = reader.feed(std::string_view(out.pending).substr(inspected));
      inspected = out.pending.size();
      if (hello.kind != Hello::kIncomplete || out.has_ended() || Clock::now() >= hello_deadline) {
        if (!approves(hello)) {
          client.write_by(kAccessDenied, after(patience));
          return client.linger();
        }
        out.held = false;
        hello_deadline = kNever;
        out.advance();
      }
    }
    if (waits[1].revents != 0) in.advance();
    if (out.is_broken() || in.is_broken() || (out.has_ended() && in.has_ended())) return;

    waits = {out.wait(), in.wait()};
    const bool half_open = out.has_ended() || in.has_ended();
    const auto deadline = std::min(hello_deadline, half_open ? after(kHalfOpenTime) : kNever);
    if (!wait_for_any(waits, deadline) && deadline != hello_deadline) return;
  }
}

std::string objection_to(const Hello& hello, const Destination& to) {
  if (hello.kind == Hello::kIncomplete) return "its TLS hello never finished";
  if (hello.kind == Hello::kMalformed) return "its TLS hello is malformed";
  if (hello.kind == Hello::kTooLong)
    return concat("its TLS hello is longer than ", kLongestHello >> 10, " KiB");
  if (!hello.server_name || normalise_host(*hello.server_name).value_or("") == to.host) return {};
  return concat("its TLS hello asks for another server, '", printable(hello.server_name->substr(0, 253)),
                "'");
}

}  // namespace lanekeep::broker
