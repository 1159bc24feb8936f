#include "broker/server/splice.hpp"

namespace lanekeep::broker {

std::optional<Pipe> make_splice_pipe(int /*size*/) { return std::nullopt; }

ssize_t splice_bytes(int /*from*/, int /*to*/, std::size_t /*most*/) {
  errno = ENOSYS;
  return -1;
}

}  // namespace lanekeep::broker
