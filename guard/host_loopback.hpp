// For a lane with no network namespace, whose broker has to listen on the machine's own loopback.
// A seccomp filter hands the lane's socket(2) calls to this process, which makes each TCP socket itself.
// So it can tie them to the loopback device, and tell the lane's connections from any other program's.
#pragma once

#include <cstdint>
#include <deque>

#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

class HostLoopback {
 public:
  // Tries it. It fails under a container engine that already answers some calls in this way.
  static bool is_possible();

  explicit HostLoopback(UniqueFd requests) : requests_(std::move(requests)) {}

  // The lane waits in socket(2) until `serve` is called, with what poll(2) said of `fd`.
  [[nodiscard]] int fd() const { return requests_.get(); }
  void serve(short events);

  // Whether an accepted connection comes from a socket of the lane's.
  [[nodiscard]] bool is_from_lane(int connection) const;

 private:
  UniqueFd requests_;
  std::deque<std::uint64_t> cookies_;  // The kernel's names for the latest sockets, which it never reuses.
};

}  // namespace lanekeep::guard
