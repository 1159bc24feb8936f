// The server name that a client asks for at the start of a tunnel. OpenSSL reads the hello; the broker
// takes no part in the handshake, and sees nothing of what follows.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct ssl_st;

namespace lanekeep::broker {

inline constexpr std::size_t kLongestHello = std::size_t{128} << 10;

struct Hello {
  enum Kind { kIncomplete, kNotTls, kTls, kMalformed, kTooLong };
  Kind kind = kIncomplete;
  std::optional<std::string> server_name;
};

class HelloReader {
 public:
  // Give it the client's bytes as they come, until the kind is no longer kIncomplete.
  const Hello& feed(std::string_view bytes);

 private:
  std::shared_ptr<ssl_st> tls_;
  std::size_t size_ = 0;
  Hello hello_;
};

// A fatal access_denied alert, which a TLS client can report.
inline constexpr std::string_view kAccessDenied{"\x15\x03\x03\x00\x02\x02\x31", 7};

}  // namespace lanekeep::broker
