// A lane's own network namespace.
#pragma once

#include <array>
#include <cstdint>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

inline constexpr int kLoopbackDevice = 1;  // In every network namespace.
// 127.0.1.1, which the machine's own name has in a lane.
inline constexpr std::uint32_t kOwnAddress = 127U << 24 | 1U << 8 | 1U;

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

// Under AI_ADDRCONFIG, glibc looks up no name for a family whose only address is 127.0.0.1 or ::1. This gives
// the loopback one more of each family, where the kernel lets it.
void add_own_addresses();

Result<UniqueFd> listen_on_loopback(std::uint16_t port);
// The datagram socket at port 53 of the loopback, to which the lane's programs send their queries for names.
Result<UniqueFd> bind_resolver();

// Only in a network namespace of the lane's own.
Result<UniqueFd> listen_on_every_address(std::uint16_t port);

}  // namespace lanekeep::guard
