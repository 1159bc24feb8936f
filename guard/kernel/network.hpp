// A lane's own network namespace.
#pragma once

#include <array>
#include <cstdint>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

// A network namespace whose loopback is up. Making one takes the kernel about as long as all of a lane's
// mounts, so a helper process does it meanwhile.
class NewNetwork {
 public:
  NewNetwork();
  NewNetwork(const NewNetwork&) = delete;
  ~NewNetwork() { wait(); }

  // Moves this process into it.
  Result<> enter();

 private:
  static int make(void* self);
  void wait();

  alignas(16) std::array<char, 32768> stack_;
  pid_t helper_ = -1;
  int namespace_ = -1;
  int error_ = 0;
};

Result<UniqueFd> listen_on_loopback(std::uint16_t port);
// The datagram socket at port 53 of the loopback, to which the lane's programs send their queries for names.
Result<UniqueFd> bind_resolver();

// Only in a network namespace of the lane's own.
Result<UniqueFd> listen_on_every_address(std::uint16_t port);

}  // namespace lanekeep::guard
