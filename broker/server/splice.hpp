// Moving bytes between a socket and a pipe without copying them, where the kernel can.
#pragma once

#include <optional>

#include "common/sys/file.hpp"

namespace lanekeep::broker {

// A pipe that holds up to `size` bytes. Nothing where there is no splice(2).
std::optional<Pipe> make_splice_pipe(int size);

// As splice(2), without blocking.
ssize_t splice_bytes(int from, int to, std::size_t most);

}  // namespace lanekeep::broker
