// A server of the test's own on the host's loopback, to show what can and cannot reach it.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "common/sys/unique_fd.hpp"

namespace lanekeep::test {

// Answers each connection with the line "canary" and closes it.
class Canary {
 public:
  Canary();
  ~Canary();

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] int visits() const { return visits_; }
  // A shell command that prints the canary's line if it can reach it at `address`, and fails if not.
  [[nodiscard]] std::string visit_command(const std::string& address = "127.0.0.1") const;

 private:
  UniqueFd listener_;
  int port_ = 0;
  std::atomic<int> visits_{0};
  std::thread server_;
};

}  // namespace lanekeep::test
