#include "lane/run/turns/turns.hpp"

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "lane/record/history.hpp"

namespace lanekeep::run {
namespace {

constexpr std::uint64_t kMostTurns = 10'000;

}  // namespace

Result<> Turns::start() {
  if (std::exchange(started_, true)) return {};
  if (!path_exists(lane_.files().turns())) return make_folders(lane_.files().turns());
  turn_ = record::latest<record::Turn>(TRY(record::history_of(lane_, record::Unvouched::kIncluded))).n;
  return {};
}

Result<> Turns::take_checkpoint() {
  if (!checkpoints_) checkpoints_ = TRY(Checkpoints::load(lane_));
  const auto scratch = TRY(lane_.files().scratch("turn"));
  auto changes = TRY(checkpoints_->look(TRY(workspace_.changes_during(session_, scratch.path()))));
  const bool has_ended = std::ranges::count(checkpoints_->all(), std::optional(turn_), &Checkpoint::turn) > 0;
  if (has_ended && changes.empty()) return {};
  // What a follow-up does before its first request is a turn of its own.
  if (has_ended) TRY(record_.audit(record::Turn{.n = ++turn_}));
  return checkpoints_->add(turn_, std::move(changes));
}

Result<> Turns::end_turn() {
  TRY(start());
  if (const auto taken = take_checkpoint(); !taken && !std::exchange(has_warned_, true))
    session_.notify({concat("turn ", turn_, " has no checkpoint: ", taken.error().message), Tone::kWarning});
  return {};
}

Result<record::Event> Turns::number(const record::Event& event) {
  if (const auto* turn = std::get_if<record::Turn>(&event)) {
    if (turn_ >= kMostTurns) return record::Dropped{1};
    TRY(end_turn());
    return record::Turn{turn->request, turn_of_request_[turn->request] = ++turn_};
  }
  if (const auto* given = std::get_if<record::Usage>(&event)) {
    TRY(start());
    auto usage = *given;
    usage.turn = turn_of_request_.contains(usage.request) ? turn_of_request_[usage.request] : turn_;
    return usage;
  }
  return event;
}

Result<> Turns::finish() { return path_exists(lane_.files().turns()) ? end_turn() : Result<>(); }

}  // namespace lanekeep::run
