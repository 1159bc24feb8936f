// Names, for programs that ignore the proxy variables. Each name that the host allows gets an address of its
// own on the lane's loopback, and a connection to that address goes to the broker as one to the name.
// The broker judges each connection, so nothing here has to be trusted.
#pragma once

#include <netinet/in.h>

#include <map>
#include <set>

#include "common/wire/channel.hpp"
#include "guard/entrance.hpp"
#include "guest/dns.hpp"

namespace lanekeep::guest {

inline constexpr std::uint32_t kSyntheticNetwork = 127U << 24 | 77U << 16;  // 127.77.0.0/16

class Resolver {
 public:
  static constexpr std::size_t kMostNames = 512;

  // Takes a new listener, whose connections are for NAME:PORT.
  using Listen = std::function<void(UniqueFd, const std::string&)>;

  Resolver(wire::Channel& channel, const guard::Entrance& entrance, UniqueFd socket, Listen listen)
      : channel_(channel), entrance_(entrance), socket_(std::move(socket)), listen_(std::move(listen)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  void take_query();
  // The host's answer, as in kResolved.
  void answer(std::uint32_t id, std::string_view ports);

 private:
  struct Asked {
    DnsQuery query;
    sockaddr_in from{};
  };
  struct Known {
    std::uint32_t address = 0;
    std::set<std::uint16_t> ports;
  };

  void reply(const Asked& asked, DnsStatus status, std::uint32_t address = 0) const;
  bool open_port(const std::string& name, Known& known, std::uint16_t port);

  wire::Channel& channel_;
  const guard::Entrance& entrance_;
  UniqueFd socket_;
  Listen listen_;
  std::map<std::uint32_t, Asked> waiting_;
  std::map<std::string, Known> names_;
  std::uint32_t next_id_ = 0;
};

}  // namespace lanekeep::guest
