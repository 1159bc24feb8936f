#include "common/wire/channel.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <thread>

#include <algorithm>
#include "common/sys/descriptor_passing.hpp"
#include "common/sys/file.hpp"

namespace lanekeep::wire {
namespace {

constexpr std::size_t kChunk = Channel::kWindow / 2;

// A writer of blocks wakes us for each one, and the wake-ups cost more than the bytes do. So once such a
// piece is on its way, the next few are left to gather. Keys and lines, which are shorter, never wait.
constexpr std::chrono::microseconds kGathering{50};
bool is_worth_gathering(std::size_t piece) { return piece >= 4096 && piece < kChunk / 2; }

bool would_block() { return errno == EAGAIN || errno == EINTR; }

tl::unexpected<Error> peer_gone() {
  return tl::unexpected(Error{"the connection to the lane was lost", EPIPE});
}

}  // namespace

Channel::Channel(UniqueFd in, UniqueFd out, Receiver receiver)
    : in_(std::move(in)), out_(std::move(out)), receiver_(std::move(receiver)) {
  (void)set_nonblocking(out_.get());
}

void Channel::send(FrameType type, std::uint32_t number, std::string_view payload) {
  if (out_) append_frame(outgoing_, {type, number, payload});
}

Result<> Channel::send_now(const Frame& frame, std::span<const int> descriptors) {
  append_frame(outgoing_, frame);
  const auto bytes = std::exchange(outgoing_, {});
  return descriptors.empty() ? write_all(out_.get(), bytes)
                             : send_with_descriptors(out_.get(), bytes, descriptors);
}

bool Channel::send_passing(const Frame& frame, UniqueFd& descriptor) {
  if (unsent_descriptors_.size() == kMostPassedDescriptors) return false;
  unsent_descriptors_.push_back(std::move(descriptor));
  send(frame.type, frame.number, frame.payload);
  return true;
}

UniqueFd Channel::take_descriptor() {
  if (descriptors_.empty()) return {};
  auto oldest = std::move(descriptors_.front());
  descriptors_.erase(descriptors_.begin());
  return oldest;
}

void Channel::add_source(std::uint32_t stream, UniqueFd source) {
  streams_[stream].source = std::move(source);
}
void Channel::add_sink(std::uint32_t stream, UniqueFd sink) { streams_[stream].sink = std::move(sink); }

Result<> Channel::add_socket(std::uint32_t stream, UniqueFd socket) {
  if (stream < kFirstConnection || streams_.contains(stream)) return fail("stream ", stream, " is in use");
  UniqueFd copy(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy || !can_add_stream()) {
    send(FrameType::kRefuse, stream);
    send(FrameType::kEnd, stream);
    return {};
  }
  streams_[stream] = {.source = std::move(socket), .sink = std::move(copy), .half_close = true};
  return {};
}

void Channel::pause_source(std::uint32_t stream, bool paused) {
  if (has_source(stream)) streams_[stream].paused = paused;
}

void Channel::pause_sink(std::uint32_t stream, bool paused) {
  if (has_sink(stream) && std::exchange(streams_[stream].credit_withheld, paused) && !paused)
    push(stream, streams_[stream], {});
}

void Channel::finish_source(std::uint32_t stream) {
  if (has_source(stream)) streams_[stream].finishing = true;
}

bool Channel::has_source(std::uint32_t stream) const {
  return streams_.contains(stream) && streams_.at(stream).source;
}

bool Channel::has_sink(std::uint32_t stream) const {
  return streams_.contains(stream) && streams_.at(stream).sink;
}

void Channel::disconnect() {
  in_.reset();
  out_.reset();
  outgoing_.clear();
  for (auto& [number, stream] : streams_) {
    stream.source.reset();
    stream.ended = true;
    push(number, stream, {});
  }
}

Result<> Channel::step(std::span<pollfd> others, int timeout_ms) {
  std::erase_if(streams_, [](const auto& entry) { return !entry.second.source && !entry.second.sink; });
  std::vector<pollfd> watched(others.begin(), others.end());
  watched.push_back({in_.get(), POLLIN});
  watched.push_back({outgoing_.empty() ? -1 : out_.get(), POLLOUT});
  for (const auto& [number, stream] : streams_) {
    const bool wanted = stream.source && stream.credit > 0 && !stream.paused && has_room();
    if (wanted && stream.finishing) timeout_ms = 0;
    watched.push_back({wanted ? stream.source.get() : -1, POLLIN});
    watched.push_back({stream.pending.empty() ? -1 : stream.sink.get(), POLLOUT});
  }
  if (::poll(watched.data(), watched.size(), timeout_ms) < 0 && errno != EINTR)
    return fail_errno("cannot poll");
  std::copy_n(watched.begin(), others.size(), others.begin());

  auto polled = watched.begin() + std::ssize(others) + 2;
  bool gather = false;
  for (auto& [number, stream] : streams_) {
    const auto credit = stream.credit;
    if (polled[0].revents != 0 || (polled[0].fd >= 0 && stream.finishing)) pull(number, stream);
    gather = gather || (number < kTerminalStream && is_worth_gathering(credit - stream.credit));
    if (polled[1].revents != 0) push(number, stream, {});
    polled += 2;
  }
  if (watched[others.size()].revents != 0) TRY(receive());
  TRY(transmit());
  if (gather) std::this_thread::sleep_for(kGathering);
  return {};
}

Result<> Channel::receive() {
  std::array<char, 2 * kChunk> buffer;
  auto count = receive_with_descriptors(in_.get(), buffer, descriptors_);
  if (count < 0 && errno == ENOTSOCK) count = ::read(in_.get(), buffer.data(), buffer.size());
  if (count < 0 && would_block()) return {};
  if (count <= 0) return peer_gone();

  // With no half frame waiting, frames are handled where they lie.
  const bool direct = incoming_.empty();
  std::string_view rest(buffer.data(), count);
  if (!direct) rest = incoming_.append(rest);
  while (in_) {
    const auto frame = TRY(take_frame(rest));
    if (!frame) break;
    TRY(handle(*frame));
  }
  if (direct) {
    incoming_ = rest;
  } else {
    incoming_.erase(0, incoming_.size() - rest.size());
  }
  return {};
}

Result<> Channel::handle(const Frame& frame) {
  if (frame.type > FrameType::kCredit) return receiver_(frame);
  // A stream that this end has dropped can still have frames on their way.
  const auto found = streams_.find(frame.number);
  if (found == streams_.end()) return {};
  auto& stream = found->second;
  if (frame.type == FrameType::kCredit) {
    const auto credit = parse_number(frame.payload);
    if (!credit || *credit > kWindow - stream.credit) return fail("the lane's channel gave false credit");
    stream.credit += *credit;
  } else if (frame.type == FrameType::kRefuse) {
    stream.source.reset();
  } else if (stream.sink && !stream.ended) {
    if (stream.pending.size() + frame.payload.size() > kWindow) return fail("the lane overran its channel");
    stream.ended = frame.type == FrameType::kEnd;
    push(frame.number, stream, frame.payload);
    return receiver_(frame);
  }
  return {};
}

Result<> Channel::transmit() {
  if (outgoing_.empty()) return {};
  if (!unsent_descriptors_.empty()) {
    // They go with one byte, for which there is room, so that this does not block.
    if (pollfd room{out_.get(), POLLOUT}; ::poll(&room, 1, 0) <= 0) return {};
    std::vector<int> numbers(unsent_descriptors_.size());
    std::ranges::transform(unsent_descriptors_, numbers.begin(), &UniqueFd::get);
    if (send_with_descriptors(out_.get(), {outgoing_.data(), 1}, numbers)) outgoing_.erase(0, 1);
    unsent_descriptors_.clear();
  }
  const auto count = ::write(out_.get(), outgoing_.data(), outgoing_.size());
  if (count >= 0) {
    outgoing_.erase(0, count);
  } else if (!would_block()) {
    // The peer has stopped reading, but its last words may still be on their way in.
    out_.reset();
    outgoing_.clear();
  }
  // Credits and refusals pile up if the peer sends and never reads.
  if (outgoing_.size() > 2 * kLongestPayload) return fail("the lane has stopped reading its channel");
  return {};
}

void Channel::pull(std::uint32_t number, Stream& stream) {
  std::array<char, kChunk> buffer;
  const auto count = ::read(stream.source.get(), buffer.data(), std::min(buffer.size(), stream.credit));
  if (count > 0) {
    stream.credit -= count;
    send(FrameType::kData, number, {buffer.data(), static_cast<std::size_t>(count)});
  } else if (count == 0 || !would_block() || stream.finishing) {
    stream.source.reset();
    send(FrameType::kEnd, number);
  }
}

void Channel::push(std::uint32_t number, Stream& stream, std::string_view fresh) {
  if (!stream.sink) return;
  // With nothing waiting, fresh bytes go straight from the frame.
  const bool direct = stream.pending.empty();
  const std::string_view bytes = direct ? fresh : stream.pending.append(fresh);
  ssize_t count = 0;
  if (!bytes.empty() && stream.sink_is_socket) {
    count = ::send(stream.sink.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    stream.sink_is_socket = count >= 0 || errno != ENOTSOCK;
  }
  if (!bytes.empty() && !stream.sink_is_socket)
    count = ::write(stream.sink.get(), bytes.data(), bytes.size());
  if (count < 0 && !would_block()) {
    if (number == kOutputStream) output_error_ = errno;
    stream.sink.reset();
    stream.pending.clear();
    send(FrameType::kRefuse, number);
    return;
  }
  const std::size_t written = std::max<ssize_t>(count, 0);
  if (direct) {
    stream.pending = fresh.substr(written);
  } else {
    stream.pending.erase(0, written);
  }
  stream.uncredited += written;
  if (stream.uncredited >= kWindow / 4 && !stream.credit_withheld)
    send(FrameType::kCredit, number, concat(std::exchange(stream.uncredited, 0)));
  if (stream.ended && stream.pending.empty()) {
    if (stream.half_close) ::shutdown(stream.sink.get(), SHUT_WR);
    stream.sink.reset();
  }
}

}  // namespace lanekeep::wire
