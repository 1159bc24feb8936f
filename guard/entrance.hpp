// The way into a lane that is running: for the guard's caller alone, over a socket that no command has.
// The lane's first process does the work, since it is already in every one of the lane's namespaces.
#pragma once

#include "guard/guard.hpp"

namespace lanekeep::guard {

class Entrance {
 public:
  explicit Entrance(UniqueFd socket) : socket_(std::move(socket)) {}

  struct News {
    bool running = false;                  // The lane's command has started.
    UniqueFd resolver;                     // With that, where the lane has a network of its own.
    std::optional<HostLoopback> loopback;  // A visitor's, to be served like the lane's.
  };
  // Readable when there is news; -1 once the lane has ended.
  [[nodiscard]] int fd() const { return socket_.get(); }
  News take_news();

  // A new non-blocking TCP socket in the lane's network. This process owns the lane's user namespace, so it
  // may bind that to any port.
  [[nodiscard]] Result<UniqueFd> socket(int family) const;
  // The text of the lane's /proc/net/tcp and tcp6.
  [[nodiscard]] Result<std::string> tcp_tables() const;
  // Another command behind the same boundary. Of the request it takes the command, the streams, the terminal,
  // and variables to add to the lane's. The lane does not end with it.
  [[nodiscard]] Result<std::unique_ptr<Guarded>> visit(const Request& request) const;

 private:
  UniqueFd socket_;
};

}  // namespace lanekeep::guard
