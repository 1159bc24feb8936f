// Descriptors sent along with bytes over a Unix socket.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep {

inline constexpr std::size_t kMostPassedDescriptors = 32;

// Sends all of `bytes`, which must not be empty; the descriptors travel with the first of them.
Result<> send_with_descriptors(int socket, std::string_view bytes, std::span<const int> descriptors);

// As read(2). Descriptors that come along are added to `descriptors`.
ssize_t receive_with_descriptors(int socket, std::span<char> buffer, std::vector<UniqueFd>& descriptors);

}  // namespace lanekeep
