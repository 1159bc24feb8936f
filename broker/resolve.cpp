#include "broker/resolve.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "broker/destination.hpp"

namespace lanekeep::broker {

Result<Addresses> resolve(const std::string& host) {
  if (const auto address = Address::parse(host)) return Addresses{*address};
  // A developer's server may listen on either.
  if (host == kHostLoopback || host == "localhost") {
    return Addresses{Address::parse("127.0.0.1").value_or(Address{}),
                     Address::parse("::1").value_or(Address{})};
  }
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = ::getaddrinfo(host.c_str(), nullptr, &hints, &found); status != 0) {
    return fail("cannot resolve ", host, ": ", ::gai_strerror(status));
  }
  Addresses addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) {
      addresses.push_back(Address::from_v4(&reinterpret_cast<sockaddr_in*>(entry->ai_addr)->sin_addr));
    } else if (entry->ai_family == AF_INET6) {
      const auto& raw = reinterpret_cast<sockaddr_in6*>(entry->ai_addr)->sin6_addr;
      std::memcpy(addresses.emplace_back().bytes.data(), &raw, sizeof raw);
    }
  }
  ::freeaddrinfo(found);
  return addresses;
}

}  // namespace lanekeep::broker
