// One end of the channel between `lane` and a supervisor: messages, and byte streams between descriptors.
// Each stream has its own window, so one that is stuck holds up no other, and neither end can be made to
// buffer without bound.
#pragma once

#include <poll.h>

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "common/sys/unique_fd.hpp"
#include "common/wire/frame.hpp"

namespace lanekeep::wire {

class Channel {
 public:
  using Receiver = std::function<Result<>(const Frame&)>;

  static constexpr std::size_t kWindow = std::size_t{256} << 10;
  static constexpr std::size_t kMostStreams = 2048;

  // `receiver` gets every frame but credits and refusals; a stream's data and end, after they are queued.
  Channel(UniqueFd in, UniqueFd out, Receiver receiver);

  void send(FrameType type, std::uint32_t number = 0, std::string_view payload = {});
  // Over a local socket: as `send`, and `descriptor` arrives with the frame or before it. False, and nothing
  // is taken or sent, while too many others wait.
  bool send_passing(const Frame& frame, UniqueFd& descriptor);
  // The oldest that has come in that way. Empty if there is none.
  UniqueFd take_descriptor();
  // Sends what it can at once, which `step` otherwise does.
  Result<> flush() { return transmit(); }
  // Blocks until the frame, and all before it, is sent.
  Result<> send_now(const Frame& frame, std::span<const int> descriptors = {});
  std::vector<UniqueFd> take_descriptors() { return std::exchange(descriptors_, {}); }

  // What `source` gives goes to the peer's sink of the same number. It is read only when ready, so it
  // may be a blocking descriptor. Sinks that are not sockets should be non-blocking.
  void add_source(std::uint32_t stream, UniqueFd source);
  void add_sink(std::uint32_t stream, UniqueFd sink);
  Result<> add_socket(std::uint32_t stream, UniqueFd socket);
  void pause_source(std::uint32_t stream, bool paused);
  // The peer gets no more credit meanwhile, so it sends at most one more window.
  void pause_sink(std::uint32_t stream, bool paused);
  // The source's writers are gone: it ends as soon as it has nothing ready. It must be non-blocking.
  void finish_source(std::uint32_t stream);

  // Waits for the channel, the streams and `others`, and moves what it can. Fails once the peer has gone.
  Result<> step(std::span<pollfd> others, int timeout_ms);

  [[nodiscard]] bool has_source(std::uint32_t stream) const;
  [[nodiscard]] bool has_sink(std::uint32_t stream) const;
  [[nodiscard]] int output_error() const {
    return output_error_;
  }  // Why kOutputStream's sink broke, if it did.
  [[nodiscard]] bool has_room() const { return outgoing_.size() < kWindow; }
  [[nodiscard]] bool can_add_stream() const { return streams_.size() < kMostStreams; }

  // The peer has said all that it will; `step` then only empties the sinks.
  void disconnect();

 private:
  struct Stream {
    UniqueFd source;
    std::size_t credit = kWindow;
    bool paused = false;
    bool finishing = false;

    UniqueFd sink;
    bool sink_is_socket = true;  // Until it says otherwise.
    bool half_close = false;
    std::string pending;
    std::size_t uncredited = 0;
    bool credit_withheld = false;
    bool ended = false;
  };

  Result<> receive();
  Result<> handle(const Frame& frame);
  Result<> transmit();
  void pull(std::uint32_t number, Stream& stream);
  void push(std::uint32_t number, Stream& stream, std::string_view fresh);

  UniqueFd in_;
  UniqueFd out_;
  Receiver receiver_;
  std::string incoming_;
  std::string outgoing_;
  std::vector<UniqueFd> descriptors_;
  std::vector<UniqueFd> unsent_descriptors_;
  std::map<std::uint32_t, Stream> streams_;
  int output_error_ = 0;
};

}  // namespace lanekeep::wire
