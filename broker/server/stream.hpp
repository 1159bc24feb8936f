// The broker's one kind of connection: a non-blocking socket, with or without TLS on top.
#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

struct pollfd;
struct ssl_ctx_st;
struct ssl_st;

namespace lanekeep::broker {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline kNever = Deadline::max();
inline Deadline after(Clock::duration time) { return Clock::now() + time; }

// As poll(2). False once the deadline has passed.
bool wait_for_any(std::span<pollfd> descriptors, Deadline deadline);

// What one attempt to read or write did.
struct Step {
  enum Kind { kMoved, kBlocked, kEnd, kBroken };
  Kind kind = kBroken;
  std::size_t count = 0;  // When moved.
  short wait_for = 0;     // When blocked: the poll events. TLS may have to write in order to read.

  // From the result of a system call.
  static Step of(ssize_t count, short wait_for);
};

class Stream {
 public:
  explicit Stream(UniqueFd socket);

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] bool is_plain() const { return tls_ == nullptr; }

  // Neither blocks. `read` adds to `bytes`.
  Step read(std::string& bytes);
  Step write(std::string_view bytes);

  // Still kBlocked if the deadline passes.
  Step read_by(std::string& bytes, Deadline deadline);
  bool write_by(std::string_view bytes, Deadline deadline);

  // Sends the first byte of what will be written next, which that write then leaves out.
  bool send_ahead(char byte);

  // Tells the peer that no more will come.
  void end_writing();
  // As `end_writing`, then discards input for a moment: closing on unread bytes resets the connection,
  // and the peer might lose the answer.
  void linger();

  // As a client, verifying that the peer is `host`. TLS may run within TLS, for an https proxy.
  Result<> start_tls(const std::string& host, Deadline deadline);
  // As a server.
  bool accept_tls(ssl_ctx_st* identity, Deadline deadline);

 private:
  struct FreeTls {
    void operator()(ssl_st* tls) const;
  };
  bool shake_hands(Deadline deadline);
  [[nodiscard]] Step tls_step(int result) const;
  [[nodiscard]] bool wait(short events, Deadline deadline) const;

  UniqueFd socket_;
  bool is_ahead_ = false;
  std::unique_ptr<ssl_st, FreeTls> tls_;
};

}  // namespace lanekeep::broker
