// A lane's ports on the host's loopback, and on no other address.
#pragma once

#include <poll.h>

#include <span>

#include "lane/relay/relay.hpp"

namespace lanekeep::run {

struct Publication {
  std::uint16_t host_port = 0;  // 0 asks for any that is free.
  std::uint16_t port = 0;

  // [HOST_PORT:]PORT.
  static Result<Publication> parse(std::string_view text);
  [[nodiscard]] std::string text() const { return concat(host_port, ':', port); }
  [[nodiscard]] std::string url() const { return concat("http://localhost:", host_port); }
  bool operator==(const Publication&) const = default;
};

class PublishedPorts {
 public:
  // Listens from now on, and returns the port that was taken. Safe to repeat.
  Result<Publication> add(Publication wanted);
  void remove(const Publication& publication);
  [[nodiscard]] std::vector<Publication> all() const;

  void watch(std::vector<pollfd>& watched) const;
  void serve(std::span<const pollfd> polled, Running& lane) const;

 private:
  struct Open {
    Publication publication;
    std::array<UniqueFd, 2> listeners;  // For 127.0.0.1, and for ::1 where the host has that.
  };
  std::vector<Open> open_;
};

}  // namespace lanekeep::run
