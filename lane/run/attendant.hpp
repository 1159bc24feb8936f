// Attends one running command: records what it does, and stands between it and the broker.
#pragma once

#include "broker/broker.hpp"
#include "lane/record/record.hpp"
#include "lane/relay/relay.hpp"
#include "lane/run/attempts.hpp"
#include "lane/run/requests.hpp"

namespace lanekeep::run {

class Attendant final : public Observer {
 public:
  // Past either, the lane's events are counted and no longer written.
  static constexpr std::uint64_t kMostEvents = 20'000;
  static constexpr std::uint64_t kMostEventBytes = std::uint64_t{16} << 20;

  using OnReady = std::function<Result<>(const wire::Contract&)>;

  Attendant(record::Record& record, broker::Broker& broker, Requests requests, Attempts& attempts,
            OnReady on_ready)
      : record_(record),
        broker_(broker),
        requests_(std::move(requests)),
        attempts_(attempts),
        on_ready_(std::move(on_ready)) {}

  Result<> ready(const wire::Contract& contract) override { return on_ready_(contract); }
  void output(std::uint32_t stream, std::string_view bytes) override { record_.output().add(stream, bytes); }
  void refusal(std::string_view line) override;
  void listener(UniqueFd socket, std::uint16_t port) override;
  void connection(UniqueFd socket, std::uint16_t port) override;
  [[nodiscard]] int watched_fd() const override { return broker_.event_fd(); }
  [[nodiscard]] bool is_waiting() const override { return !requests_.empty(); }
  void attend(HostStreams& streams) override;

  // Ends the broker and the output log. Fails if anything could not be recorded.
  Result<> finish();

 private:
  void on_broker_event(nlohmann::ordered_json event);
  void note_from_lane(nlohmann::ordered_json event);
  Result<> settle_requests(HostStreams& streams);
  void keep_first_fault(Result<> result);

  record::Record& record_;
  broker::Broker& broker_;
  Requests requests_;
  Attempts& attempts_;
  OnReady on_ready_;
  std::array<std::uint64_t, 2> key_uses_{};  // Brokered, and on demand.
  std::uint64_t events_ = 0;
  std::uint64_t event_bytes_ = 0;
  Result<> health_;
};

}  // namespace lanekeep::run
