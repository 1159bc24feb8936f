// A real lane-broker in a sealed network, with the test in the place of `lane`.
#pragma once

#include "broker/broker.hpp"
#include "tests/broker/rig/servers.hpp"

namespace lanekeep::test {

// A client that says exactly what the test tells it to.
class RawClient {
 public:
  explicit RawClient(std::uint16_t port);
  explicit RawClient(UniqueFd socket) : socket_(std::move(socket)) {}

  void send(std::string_view bytes) const;
  void end_sending() const;
  // All that has come since the last call, once it holds `text`; or, with no text, once the peer has closed.
  std::string read_until(std::string_view text = {}) const;  // NOLINT(modernize-use-nodiscard)

 private:
  UniqueFd socket_;
};

class Rig : public ::testing::Test {
 protected:
  Rig();
  ~Rig() override;

  // Opens the broker with `setting`, in which {NAME} is expanded, and gives the workspace a lane's variables.
  void open();
  void allow(const std::string& to) { setting.rules.network.push_back({to, "a test"}); }

  // The whole answer to `request` on the proxy's port.
  [[nodiscard]] std::string ask(const std::string& request) const;

  // Runs a script, and answers each request for approval with the next of `answers`, while there is one.
  Captured sh_answering(const std::string& script, std::vector<broker::Decision> answers);
  // Waits until an event holds `text`.
  void await_event(std::string_view text);
  // Closes the broker, and returns every event, one a line, with ' for ".
  std::string all_events();
  [[nodiscard]] pid_t broker_pid() const;

  Workspace space;
  Servers servers;
  broker::Setting setting;
  std::unique_ptr<broker::Broker> handle;

 private:
  std::vector<std::uint64_t> gather_events();

  std::string events_;
};

}  // namespace lanekeep::test
