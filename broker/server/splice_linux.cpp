#include <fcntl.h>

#include "broker/server/splice.hpp"

namespace lanekeep::broker {

std::optional<Pipe> make_splice_pipe(int size) {
  auto pipe = make_pipe();
  if (!pipe) return std::nullopt;
  ::fcntl(pipe->write.get(), F_SETPIPE_SZ, size);
  return std::move(*pipe);
}

ssize_t splice_bytes(int from, int to, std::size_t most) {
  return ::splice(from, nullptr, to, nullptr, most, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
}

}  // namespace lanekeep::broker
