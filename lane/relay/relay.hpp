// The host's side of one command: sends the plan, then carries streams, signals and events until it ends.
//
// lane/relay/ is the host's end of the channel to a supervisor. It trusts nothing that arrives, since a lane
// in a VM may have taken over the other end.
#pragma once

#include "common/host/supervisor.hpp"
#include "common/wire/contract.hpp"
#include "common/wire/outcome.hpp"
#include "lane/relay/host_streams.hpp"

namespace lanekeep::run {

// What can be done to a lane while its command runs.
class Running {
 public:
  virtual ~Running() = default;
  // Joins `socket` to one of the supervisor's services (see kOpen).
  virtual Result<> open(UniqueFd socket, std::string_view service) = 0;
  virtual HostStreams& streams() = 0;
};

// Told what happens. Everything that it is given comes from the lane, and is untrusted.
class Observer {
 public:
  virtual ~Observer() = default;

  // The boundary stands and the command has not run. A failure keeps it from running.
  virtual Result<> ready(const wire::Contract& /*contract*/) { return {}; }
  virtual void output(std::uint32_t /*stream*/, std::string_view /*bytes*/) {}
  virtual void refusal(std::string_view /*line*/) {}
  virtual void exec(std::string_view /*payload*/) {}
  // A listening socket of the lane's has its first visitor, or a connection has come through the channel.
  virtual void listener(UniqueFd /*socket*/, std::uint16_t /*port*/) {}
  virtual void connection(UniqueFd /*socket*/, std::uint16_t /*port*/) {}

  // A program has looked up a name. It gets an address for it if there are any ports at which it is allowed.
  virtual std::vector<std::uint16_t> ports_at(std::string_view /*name*/) { return {}; }
  // A connection to such an address, or the socket that listens for those. `to` is NAME:PORT.
  virtual void direct_connection(UniqueFd /*socket*/, std::string_view /*to*/) {}
  virtual void direct_listener(UniqueFd /*socket*/, std::string_view /*to*/) {}

  // The command has been told to start; it has started. `lane` lasts until the relay returns.
  virtual void starting(Running& /*lane*/) {}
  virtual void running() {}
  // Descriptors of the observer's own, and what poll(2) said of them.
  virtual void watch(std::vector<pollfd>& /*watched*/) const {}
  virtual void serve(std::span<const pollfd> /*polled*/) {}

  // `attend` is called when this descriptor is readable, and a few times a second while `is_waiting`.
  [[nodiscard]] virtual int watched_fd() const { return -1; }
  [[nodiscard]] virtual bool is_waiting() const { return false; }
  // The lane's output is held meanwhile. A terminal released here is claimed again afterwards.
  virtual void attend(HostStreams& /*streams*/) {}
};

// Fails, and never invents a status, when the lane cannot start or the connection to it is lost.
// SIGINT, SIGTERM and their like go to the command; the third of them kills it.
Result<wire::Outcome> relay(Supervisor supervisor, wire::Plan plan, Observer& observer,
                            const StreamChoice& streams = {});

}  // namespace lanekeep::run
