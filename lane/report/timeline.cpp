#include "lane/report/timeline.hpp"

#include "common/sys/quote.hpp"

namespace lanekeep::report {
namespace {

// One overload for each kind of event, so that a new kind cannot be forgotten here.
struct RowFor {
  using Shown = std::optional<Row>;

  static Shown row(std::string label, std::string what, Tone tone = Tone::kPlain) {
    return Row{.label = std::move(label), .text = std::move(what), .tone = tone};
  }

  Shown operator()(const record::Setup& e) const { return row("setup", e.command); }
  Shown operator()(const record::Start& e) const { return row("started", shell_join(e.command)); }
  Shown operator()(const record::GitRefusal& e) const {
    if (!e.call) return row("refused", "a malformed report", Tone::kBad);
    return row("refused", "git " + shell_join(e.call->argv),
               e.call->read_intent || e.call->elsewhere ? Tone::kQuiet : Tone::kBad);
  }
  Shown operator()(const record::GitMoved& e) const { return row("ended", e.reason, Tone::kBad); }
  Shown operator()(const record::Verdict& e) const {
    return row("verdict", e.summary, e.code == 0 ? Tone::kGood : Tone::kBad);
  }
  Shown operator()(const record::Connection& e) const {
    if (e.allowed) return row("connected", concat(e.to, ": ", e.purpose));
    return row("denied",
               concat(e.to, ": ", e.reason, e.flag.empty() ? "" : concat(" (to allow: ", e.flag, ')')),
               Tone::kWarning);
  }
  Shown operator()(const record::KeyUse& e) const {
    return row("key used", e.secret + (e.command.empty() ? " at " + e.to : " in " + shell_join(e.command)));
  }
  Shown operator()(const record::CommandRefused& e) const {
    return row("refused", concat("lane-exec ", shell_join(e.command), ": ", e.reason), Tone::kWarning);
  }
  Shown operator()(const record::ApprovalRequest& e) const { return row("asked", shell_join(e.command)); }
  Shown operator()(const record::Dropped& e) const {
    return row("unrecorded", count_of(e.count, "event") + " of a flood", Tone::kWarning);
  }
  Shown operator()(const record::BrokerStopped& e) const {
    return row("broker", "stopped: " + e.reason, Tone::kWarning);
  }
  Shown operator()(const record::Answer& e) const {
    const auto& approval = e.approval;
    return row("answered",
               concat(to_text(approval.kind), ' ', approval.subject, ": ", to_text(approval.decision)));
  }
  Shown operator()(const record::Waiver& e) const {
    return row("waived", count_of(e.count, "refusal"), Tone::kWarning);
  }
  Shown operator()(const record::Undo& e) const {
    if (e.unowned)
      return row("undone", concat(count_of(e.paths, "path"), " that it did not own, by the operator"));
    return row("undone", "by the operator", Tone::kWarning);
  }
  Shown operator()(const record::Redo&) const { return row("redone", "by the operator"); }
  Shown operator()(const record::Gate& e) const {
    Strings not_run;
    for (const auto& check : e.checks) {
      if (check.status == "pass" && !check.ran) not_run.push_back(check.id);
    }
    return row("gate",
               concat(e.gate, e.passed ? " gate passed" : " gate failed",
                      not_run.empty() ? "" : "; not run: ", join(not_run, ", ")),
               e.passed ? Tone::kGood : Tone::kWarning);
  }
  Shown operator()(const record::Commit& e) const {
    return row("committed", concat(e.commit, " to ", e.ref), Tone::kGood);
  }
  Shown operator()(const record::Mended& e) const {
    return row("mended", "what had been added to the log is in " + e.file, Tone::kWarning);
  }
  Shown operator()(const record::Intervention& e) const {
    const auto what =
        concat(e.action, ' ', e.to, shell_join(e.command), e.purpose.empty() ? "" : ": ", e.purpose);
    return row("operator", std::string(trim(what)), e.action == "allow" ? Tone::kWarning : Tone::kPlain);
  }
  Shown operator()(const record::Rewind& e) const {
    return row("rewound", concat("to the end of turn ", e.to), Tone::kWarning);
  }
  Shown operator()(const record::BudgetSpent& e) const {
    return row("budget", concat(e.spent, " tokens were used of ", e.budget, ", so the model was cut off"),
               Tone::kWarning);
  }
  Shown operator()(const record::TraceIncomplete& e) const {
    return row("trace", e.count == 0 ? "incomplete from here on" : "left out " + count_of(e.count, "program"),
               Tone::kWarning);
  }
  // These are shown turn by turn.
  Shown operator()(const record::Exec&) const { return std::nullopt; }
  Shown operator()(const record::Turn&) const { return std::nullopt; }
  Shown operator()(const record::Usage&) const { return std::nullopt; }
  Shown operator()(const record::Patch&) const { return std::nullopt; }
  Shown operator()(const record::ApprovalExpired&) const { return std::nullopt; }
  Shown operator()(const record::Unknown&) const { return std::nullopt; }
};

}  // namespace

std::optional<Row> timeline_row(const record::Logged& logged) {
  auto row = std::visit(RowFor{}, logged.event);
  if (row) row->when = logged.time;
  return row;
}

}  // namespace lanekeep::report
