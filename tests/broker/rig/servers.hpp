// The test's own network: its servers, its names and its CA.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// A made-up key, with characters that URLs and JSON escape.
inline constexpr const char* kKey = "made-up/key+7f3a9c0e51d2b8\"46";
// A part of it that no encoding but base64 changes.
inline constexpr const char* kKeyCore = "7f3a9c0e51d2b8";

// Moves this process, for good, to a network that has only a loopback, where no resolver is asked, and where
// api.lane.test, other.lane.test and xn--bcher-kva.lane.test are 127.0.0.1.
void seal_network();

// servers.py. It gives the workspace the variables HTTP, HTTPS, ECHO, PROXY and TLS_PROXY, which are ports,
// SERVERS, which is its folder, and CA, which is a file.
class Servers {
 public:
  explicit Servers(Workspace& space);

  // `text` with each {NAME} replaced by that variable.
  [[nodiscard]] std::string expand(std::string text) const;
  // Each request that has arrived, with its fields.
  [[nodiscard]] std::string seen() const { return space_.read(expand("{SERVERS}/seen")); }

 private:
  const Workspace& space_;
  UniqueFd lifeline_;
  std::optional<Child> process_;
};

}  // namespace lanekeep::test
