// What the operator can do to a lane while its command runs: attach, open a shell, publish a port, allow a
// destination or deny it. Each is on record before it takes effect. Only a lane's own command has this, and
// not its setup or the gate's tests.
#pragma once

#include "broker/broker.hpp"
#include "lane/run/control_socket.hpp"
#include "lane/run/events.hpp"
#include "lane/run/published_ports.hpp"

namespace lanekeep::run {

class Live {
 public:
  Live(std::string lane, const registry::LaneFolder& folder, broker::Broker& broker)
      : name_(std::move(lane)), broker_(broker), socket_(folder) {}

  // Before the lane starts, so that a port which is taken keeps it from starting.
  Result<> publish_at_start(const Strings& publications);

  [[nodiscard]] std::vector<Publication> publications() const { return ports_.all(); }

  // The command is about to run behind this contract.
  Result<> admit(const wire::Contract& contract);
  // `lane` and `listener` must last for as long as any function below is called.
  void begin(Running& lane, const Listener& listener);
  void running();
  // The command has ended, and its ports close.
  void end();
  // Tells the operator of a denial or a request that is new.
  void follow(const record::Event& event);

  void watch(std::vector<pollfd>& watched) const;
  void serve(std::span<const pollfd> polled);

 private:
  struct Denied {
    std::string to;  // As it would have to be allowed.
    std::uint64_t count = 0;
  };

  Result<> answer(Call& call);
  Result<> attach(Call& call);
  Result<> publish(const Call& call);
  Result<> amend(const Call& call);
  [[nodiscard]] std::string status() const;
  [[nodiscard]] Result<> check_publishable(const Publication& publication) const;
  Result<> put_on_record(record::Intervention intervention) const;
  void reach_operator(const std::string& text);

  std::string name_;
  broker::Broker& broker_;
  ControlSocket socket_;
  PublishedPorts ports_;
  Running* lane_ = nullptr;
  Listener listener_;
  bool has_own_network_ = false;
  bool starts_detached_ = false;
  std::vector<Denied> denied_;  // In the order in which they first came.
  std::size_t announced_ = 0;
};

}  // namespace lanekeep::run
