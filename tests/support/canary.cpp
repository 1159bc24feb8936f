#include "tests/support/canary.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>

#include "common/sys/text.hpp"

namespace lanekeep::test {

Canary::Canary() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 64) != 0 ||
      ::getsockname(listener_.get(), generic, &size) != 0) {
    throw std::runtime_error("the canary cannot listen");
  }
  port_ = ntohs(address.sin_port);
  server_ = std::thread([this] {
    while (const UniqueFd visitor{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      ++visits_;
      ::send(visitor.get(), "canary\n", 7, MSG_NOSIGNAL);
    }
  });
}

Canary::~Canary() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  server_.join();
}

std::string Canary::visit_command(const std::string& address) const {
  return concat("timeout 5 bash -c \"head -n 1 </dev/tcp/", address, '/', port_, '"');
}

}  // namespace lanekeep::test
