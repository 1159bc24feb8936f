// A running lane's requests for a runtime approval, until each is answered or lapses.
#pragma once

#include <deque>

#include "common/host/notice.hpp"
#include "lane/record/record.hpp"
#include "lane/registry/approvals.hpp"
#include "lane/relay/host_streams.hpp"

namespace lanekeep::run {

// The operator, where they can be asked at once. Otherwise `lane approve` gives the answer.
class Asker {
 public:
  virtual ~Asker() = default;

  [[nodiscard]] virtual bool can_ask() const = 0;
  // Shows the question unless it is there already, and waits a moment for the answer.
  virtual std::optional<registry::Decision> ask(const registry::Approval& request, HostStreams& streams) = 0;
  [[nodiscard]] virtual bool is_asking() const = 0;

  enum class Why { kAnswered, kLapsed };
  virtual void stop_asking(Why why) = 0;
};

class Requests {
 public:
  struct Settled {
    std::uint64_t number;
    registry::Approval approval;
  };

  // `asker` may be null.
  Requests(registry::Registry& registry, record::Record& record, std::string lane, Strings consequential_keys,
           Asker* asker, Notify notify)
      : registry_(registry),
        record_(record),
        lane_(std::move(lane)),
        consequential_keys_(std::move(consequential_keys)),
        asker_(asker),
        notify_(std::move(notify)) {}

  // Takes note of a new request, or of one that has lapsed.
  Result<> follow(const record::Event& event);
  [[nodiscard]] bool empty() const { return waiting_.empty(); }

  // Asks about the first, and returns a request that has been answered, in whichever way.
  Result<std::optional<Settled>> poll(HostStreams& streams);
  [[nodiscard]] bool is_asking() const { return asker_ != nullptr && asker_->is_asking(); }

 private:
  Result<> add(const record::ApprovalRequest& asked);
  Result<> lapse(std::uint64_t number);
  [[nodiscard]] bool can_ask_about(const registry::Approval& request) const;

  registry::Registry& registry_;
  record::Record& record_;
  std::string lane_;
  Strings consequential_keys_;  // A use of these is answered only by `lane approve`, with a rollback.
  Asker* asker_;
  Notify notify_;
  std::deque<Settled> waiting_;
};

}  // namespace lanekeep::run
