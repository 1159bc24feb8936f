#include "lane/run/requests.hpp"

#include <algorithm>

#include "common/host/digest.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::run {

Result<> Requests::follow(const record::Event& event) {
  if (const auto* asked = std::get_if<record::ApprovalRequest>(&event)) return add(*asked);
  if (const auto* expired = std::get_if<record::ApprovalExpired>(&event)) return lapse(expired->id);
  return {};
}

bool Requests::can_ask_about(const registry::Approval& request) const {
  return !request.consequential && asker_ != nullptr && asker_->can_ask();
}

Result<> Requests::add(const record::ApprovalRequest& asked) {
  const auto effect = record_.redact(concat("run `", shell_join(asked.command), "` with the key ",
                                            asked.secret, " (for the lane: any `", asked.binding, "`)"));
  const registry::Approval request{
      .kind = registry::ApprovalClass::kRuntime,
      .subject = registry::request_subject(lane_, asked.id),
      .digest = sha256_of(effect),
      .content = effect,
      .lane = lane_,
      .consequential = std::ranges::count(consequential_keys_, asked.secret) > 0};
  TRY(registry::record(registry_, request));
  waiting_.push_back({asked.id, request});
  if (can_ask_about(request)) return {};
  notify_({concat("the lane asks to ", effect, "; to allow it: lane approve runtime ", request.subject,
                  request.consequential ? " --rollback TEXT" : ""),
           Tone::kWarning});
  return {};
}

Result<> Requests::lapse(std::uint64_t number) {
  const auto found = std::ranges::find(waiting_, number, &Settled::number);
  if (found == waiting_.end()) return {};
  if (found == waiting_.begin() && is_asking()) asker_->stop_asking(Asker::Why::kLapsed);
  auto request = std::move(found->approval);
  waiting_.erase(found);
  request.decision = registry::Decision::kLapsed;
  TRY(registry::record(registry_, request));
  return {};
}

Result<std::optional<Requests::Settled>> Requests::poll(HostStreams& streams) {
  if (!waiting_.empty() && can_ask_about(waiting_.front().approval)) {
    auto request = waiting_.front().approval;
    if (const auto decision = asker_->ask(request, streams)) {
      request.decision = *decision;
      TRY(registry::record(registry_, request));
    }
  }
  for (auto request = waiting_.begin(); request != waiting_.end(); ++request) {
    const auto now = TRY(registry::latest(registry_, request->approval.kind, request->approval.subject));
    if (!now || now->decision == registry::Decision::kPending || now->digest != request->approval.digest)
      continue;
    Settled settled{request->number, *now};
    if (request == waiting_.begin() && is_asking()) asker_->stop_asking(Asker::Why::kAnswered);
    waiting_.erase(request);
    return settled;
  }
  return std::nullopt;
}

}  // namespace lanekeep::run
