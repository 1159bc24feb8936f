// Asks the operator, through `lane`, whether a command may run with a key. No answer is a no.
#pragma once

#include <set>

#include "broker/binding.hpp"
#include "broker/server/events.hpp"
#include "broker/setting.hpp"

namespace lanekeep::broker {

class Approvals {
 public:
  explicit Approvals(EventLog& events) : events_(events) {}

  [[nodiscard]] bool is_given_for_lane(const Bound& bound);
  // Waits for a yes. The question is withdrawn if the socket `asker` stirs, as it does on a hang-up.
  Result<> ask(const Bound& bound, const Strings& command, int asker, Deadline deadline);
  // An answer to a question that is no longer open does nothing.
  void decide(std::uint64_t request, Decision decision);

 private:
  using Subject = std::pair<const Secret*, std::string>;
  struct Question {
    Subject subject;
    UniqueFd waking;  // Closed to wake the asker.
    std::optional<Decision> decision;
  };

  EventLog& events_;
  std::mutex mutex_;
  std::uint64_t last_request_ = 0;
  std::map<std::uint64_t, Question> open_;
  std::set<Subject> for_lane_;
};

}  // namespace lanekeep::broker
