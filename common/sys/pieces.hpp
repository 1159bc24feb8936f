// Reading a file of any size in constant memory.
#pragma once

#include <unistd.h>

#include <array>

#include "common/sys/result.hpp"

namespace lanekeep {

// Calls `sink` with each piece until the end, or until it fails. `name` is for the message.
template <typename Sink>
Result<> for_each_piece(int fd, std::string_view name, const Sink& sink) {
  std::array<char, 65536> buffer;
  for (;;) {
    const auto count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) return {};
    if (count < 0 && errno != EINTR) return fail_errno("cannot read", name.empty() ? "" : " ", name);
    if (count > 0) TRY(sink(std::string_view(buffer.data(), count)));
  }
}

}  // namespace lanekeep
