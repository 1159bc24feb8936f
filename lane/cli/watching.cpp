#include "lane/cli/watching.hpp"

#include "common/host/console.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"
#include "lane/report/summary.hpp"

namespace lanekeep::cli {
namespace {

constexpr std::size_t kMostLinesOfAKind = 20;

// A lane can withdraw a harmless question and put another in its place, just as the operator answers.
constexpr auto kTimeToNotice = std::chrono::seconds(2);

// The first as a headline, and the rest under it.
void say_all(const report::Lines& lines) {
  for (const auto& line : lines)
    (&line == lines.data() ? console::say : console::detail)(line.text, line.tone);
}

}  // namespace

Result<> show_event(const run::Event& event) {
  if (const auto* notice = std::get_if<Notice>(&event)) console::tell(*notice);
  if (const auto* opening = std::get_if<run::Opening>(&event)) {
    say_all(report::opening_lines(opening->lane, opening->contract));
    for (const auto& warning : opening->warnings) console::detail(warning, Tone::kWarning);
  }
  if (const auto* closing = std::get_if<run::Closing>(&event))
    say_all(TRY(report::closing_lines(closing->lane, closing->manifest, kMostLinesOfAKind)));

  const auto* seen = std::get_if<record::Event>(&event);
  if (const auto* setup = std::get_if<record::Setup>(seen)) console::say("setup: " + setup->command);
  if (const auto* stopped = std::get_if<record::BrokerStopped>(seen))
    console::say("the broker stopped, so the lane has no network: " + stopped->reason, Tone::kWarning);
  if (const auto* budget = std::get_if<record::BudgetSpent>(seen)) {
    console::say(concat("it has used ", budget->spent, " tokens of ", budget->budget,
                        ", so its model is cut off; a follow-up can go on"),
                 Tone::kWarning);
  }
  return {};
}

bool TerminalAsker::can_ask() const { return question::can_ask(); }

std::optional<registry::Decision> TerminalAsker::ask(const registry::Approval& request,
                                                     run::HostStreams& streams) {
  using registry::Decision;
  if (!std::exchange(asking_, true)) {
    streams.release_terminal();
    // Ends any escape sequence that the lane left open, and any style that would hide the question.
    print_error("\x18\x1b[0m\x0f\x1b(B\n");
    console::say(concat("the lane asks to ", request.content), Tone::kWarning);
    question::pose(concat("Allow request ", request.subject, "? Type once, lane (until it ends), or no:"));
  }
  const auto line = question::answer(std::chrono::milliseconds(200));
  if (!line) return std::nullopt;
  if (std::chrono::steady_clock::now() < stale_until_) {
    console::say("the question changed just now, so that answer is not used");
    asking_ = false;
    return std::nullopt;
  }
  const bool once = *line == "once" || *line == "y" || *line == "yes";
  return once ? Decision::kYes : *line == "lane" ? Decision::kYesForLane : Decision::kNo;
}

void TerminalAsker::stop_asking(Why why) {
  asking_ = false;
  if (why != Why::kLapsed) return;
  console::say("no answer, so no");
  stale_until_ = std::chrono::steady_clock::now() + kTimeToNotice;
}

}  // namespace lanekeep::cli
