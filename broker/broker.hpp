// `lane`'s handle on one lane's broker, which is a process of its own: libexec/lanekeep/lane-broker.
// If that process dies, the lane has no way out.
//
// broker/ is a lane's only way out: it holds the keys, and lets through what the rules name. It trusts the
// rules and answers that `lane` gives it, and no byte from the lane.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "broker/setting.hpp"
#include "common/sys/environment.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::broker {

// The broker ends when this object or this process does.
class Broker {
 public:
  // Resolves the brokered keys now, so that a missing one stops the lane before it starts. With empty
  // rules nothing is started until a descriptor is handed over, so an unused broker costs nothing.
  static Result<std::unique_ptr<Broker>> open(const Setting& setting);
  virtual ~Broker() = default;

  // The ports for the lane's 127.0.0.1; the first is the proxy's.
  [[nodiscard]] virtual std::vector<std::uint16_t> ports() const = 0;
  // For the lane: the proxy variables, placeholders and base URLs.
  [[nodiscard]] virtual Environment variables() const = 0;
  // Host variables that hold a key or the operator's proxy, and must not reach the lane.
  [[nodiscard]] virtual Strings withheld_variables() const = 0;
  // Host files that hold a key, and must be unseen by the lane.
  [[nodiscard]] virtual Strings withheld_files() const = 0;
  // The operator's CA files, by the variable that names each. The lane's own TLS clients need them too.
  [[nodiscard]] virtual Environment authority_files() const = 0;
  // In PEM, what signed the broker's certificate for package registries and narrowed destinations, to be
  // added to each of those files. Empty where it has none.
  [[nodiscard]] virtual std::string own_authority() const = 0;
  // In PEM, what stands for a file whose name is empty.
  [[nodiscard]] virtual std::string system_authorities() const = 0;
  // The brokered and the withheld keys, only so that stored records can be redacted.
  [[nodiscard]] virtual Strings known_keys() const = 0;

  // In place, the broker accepts from the lane's own listening socket. From a VM, each connection comes
  // as one end of a socket pair.
  virtual Result<> serve_listener(UniqueFd listener, std::uint16_t port) = 0;
  virtual Result<> serve_connection(UniqueFd connection, std::uint16_t port) = 0;

  // The same, for a program that has connected to the address which it was given for a name. `to` is
  // NAME:PORT.
  virtual Result<> serve_direct_listener(UniqueFd listener, const std::string& to) = 0;
  virtual Result<> serve_direct_connection(UniqueFd connection, const std::string& to) = 0;

  // The ports at which the lane may reach a normalised host just now. It resolves nothing.
  [[nodiscard]] virtual std::vector<std::uint16_t> ports_at(const std::string& host) const = 0;
  // Returns once it holds.
  virtual Result<> amend(const Amendment& amendment) = 0;
  [[nodiscard]] virtual const Rules& rules() const = 0;

  // Readable when `take_events` has something; -1 while no process runs.
  [[nodiscard]] virtual int event_fd() const = 0;
  // Never blocks. Each event is in the form of the audit log (see docs/reference/record.md), and holds no
  // key. An `approval_request` is to be answered by `decide`.
  virtual std::vector<nlohmann::ordered_json> take_events() = 0;
  virtual Result<> decide(std::uint64_t request, Decision decision) = 0;
  // The request of a `turn` event waits for this.
  virtual Result<> release(std::uint64_t request) = 0;

  // Ends the broker, and returns the events that were still to come.
  virtual std::vector<nlohmann::ordered_json> close() = 0;
};

}  // namespace lanekeep::broker
