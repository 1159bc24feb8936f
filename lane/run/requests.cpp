#include "lane/run/requests.hpp"

#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"

namespace lanekeep::run {

using registry::Decision;

// A lane can withdraw a harmless question and put another in its place, just as the operator answers.
constexpr auto kTimeToNotice = std::chrono::seconds(2);

Result<> Requests::add(std::uint64_t number, const std::string& key, const std::string& effect) {
  const registry::Approval request{.kind = registry::ApprovalClass::kRuntime,
                                   .subject = registry::request_subject(lane_, number),
                                   .digest = sha256_of(effect),
                                   .content = effect,
                                   .lane = lane_,
                                   .consequential = std::ranges::count(consequential_keys_, key) > 0};
  TRY(registry::record(registry_, request));
  waiting_.push_back({number, request});
  if (request.consequential || !question::can_ask()) {
    console::say(concat("the lane asks to ", effect, "; to allow it: lane approve runtime ", request.subject,
                        request.consequential ? " --rollback TEXT" : ""),
                 console::Tone::kWarning);
  }
  return {};
}

Result<> Requests::lapse(std::uint64_t number) {
  const auto found = std::ranges::find(waiting_, number, &Settled::number);
  if (found == waiting_.end()) return {};
  if (found == waiting_.begin() && std::exchange(asking_, false)) {
    console::say("no answer, so no");
    stale_until_ = std::chrono::steady_clock::now() + kTimeToNotice;
  }
  auto request = std::move(found->approval);
  waiting_.erase(found);
  request.decision = Decision::kLapsed;
  TRY(registry::record(registry_, request));
  return {};
}

Result<std::optional<Requests::Settled>> Requests::poll(HostStreams& streams) {
  if (!waiting_.empty() && !waiting_.front().approval.consequential && question::can_ask())
    TRY(ask(waiting_.front().approval, streams));
  for (auto request = waiting_.begin(); request != waiting_.end(); ++request) {
    const auto now = TRY(registry::latest(registry_, request->approval.kind, request->approval.subject));
    if (!now || now->decision == Decision::kPending || now->digest != request->approval.digest) continue;
    Settled settled{request->number, *now};
    if (request == waiting_.begin()) asking_ = false;
    waiting_.erase(request);
    return settled;
  }
  return std::nullopt;
}

Result<> Requests::ask(const registry::Approval& request, HostStreams& streams) {
  if (!std::exchange(asking_, true)) {
    streams.release_terminal();
    // Ends any escape sequence that the lane left open, and any style that would hide the question.
    print_error("\x18\x1b[0m\x0f\x1b(B\n");
    console::say(concat("the lane asks to ", request.content), console::Tone::kWarning);
    question::pose(concat("Allow request ", request.subject, "? Type once, lane (until it ends), or no:"));
  }
  const auto line = question::answer(std::chrono::milliseconds(200));
  if (!line) return {};
  if (std::chrono::steady_clock::now() < stale_until_) {
    console::say("the question changed just now, so that answer is not used");
    asking_ = false;
    return {};
  }
  auto answered = request;
  const bool once = *line == "once" || *line == "y" || *line == "yes";
  answered.decision = once ? Decision::kYes : *line == "lane" ? Decision::kYesForLane : Decision::kNo;
  TRY(registry::record(registry_, answered));
  return {};
}

}  // namespace lanekeep::run
