#include "broker/server/approvals.hpp"

#include <poll.h>

#include "common/sys/file.hpp"

namespace lanekeep::broker {

bool Approvals::is_given_for_lane(const Bound& bound) {
  const std::lock_guard lock(mutex_);
  return for_lane_.contains({bound.secret, bound.binding});
}

Result<> Approvals::ask(const Bound& bound, const Strings& command, int asker, Deadline deadline) {
  auto waking = TRY(make_pipe());
  std::unique_lock lock(mutex_);
  const auto id = ++last_request_;
  Event request("approval_request");
  request.number("id", id).text("secret", bound.secret->name).text("binding", bound.binding);
  if (!events_.record(request.words("command", command))) return fail("the lane has asked too often");
  open_[id] = {.subject = {bound.secret, bound.binding}, .waking = std::move(waking.write)};
  lock.unlock();

  std::array<pollfd, 2> either{{{waking.read.get(), POLLIN}, {asker, POLLIN}}};
  wait_for_any(either, deadline);

  lock.lock();
  const auto decision = open_.extract(id).mapped().decision;
  if (decision == Decision::kOnce || decision == Decision::kForLane) return {};
  if (decision) return fail("the operator said no");
  events_.record_always(Event("approval_expired").number("id", id));
  return fail("the operator did not answer, which is a no");
}

void Approvals::decide(std::uint64_t request, Decision decision) {
  const std::lock_guard lock(mutex_);
  const auto found = open_.find(request);
  if (found == open_.end() || found->second.decision) return;
  auto& question = found->second;
  question.decision = decision;
  question.waking.reset();
  if (decision == Decision::kForLane) for_lane_.insert(question.subject);
}

}  // namespace lanekeep::broker
