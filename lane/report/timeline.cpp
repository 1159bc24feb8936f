#include "lane/report/timeline.hpp"

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::report {
namespace {

std::optional<Row> untimed_row(const Json& event) {
  const auto text = [&](const char* key) { return event.value(key, ""); };
  const auto command = [&](const char* key) { return shell_join(event.value(key, Strings{})); };
  const auto count = [&] { return event.value("count", std::uint64_t{0}); };
  const auto row = [](std::string label, std::string what, Tone tone = Tone::kPlain) {
    return Row{.label = std::move(label), .text = std::move(what), .tone = tone};
  };
  const auto type = text("type");
  if (type == "setup") return row("setup", text("command"));
  if (type == "start") return row("started", command("command"));
  if (type == "git_refusal") {
    const bool harmless = event.value("read_intent", false) || event.value("elsewhere", false);
    return row("refused", event.contains("malformed") ? "a malformed report" : "git " + command("argv"),
               harmless ? Tone::kQuiet : Tone::kBad);
  }
  if (type == "connection" && event.value("allowed", false))
    return row("connected", concat(text("to"), ": ", text("purpose")));
  if (type == "connection") {
    const auto remedy = event.contains("flag") ? concat(" (to allow: ", text("flag"), ')') : "";
    return row("denied", concat(text("to"), ": ", text("reason"), remedy), Tone::kWarning);
  }
  if (type == "key_use") {
    return row("key used", text("secret") + (event.contains("command") ? " in " + command("command")
                                                                       : " at " + text("to")));
  }
  if (type == "command_refused")
    return row("refused", concat("lane-exec ", command("command"), ": ", text("reason")), Tone::kWarning);
  if (type == "approval_request") return row("asked", command("command"));
  if (type == "approval")
    return row("answered", concat(text("class"), ' ', text("subject"), ": ", text("decision")));
  if (type == "git_moved") return row("ended", text("reason"), Tone::kBad);
  if (type == "waiver") return row("waived", count_of(count(), "refusal"), Tone::kWarning);
  if (type == "dropped") return row("unrecorded", count_of(count(), "event") + " of a flood", Tone::kWarning);
  if (type == "broker_stopped") return row("broker", "stopped: " + text("reason"), Tone::kWarning);
  if (type == "verdict")
    return row("verdict", text("summary"), event.value("code", -1) == 0 ? Tone::kGood : Tone::kBad);
  if (type == "mended")
    return row("mended", "what had been added to the log is in " + text("file"), Tone::kWarning);
  if (type == "undo") return row("undone", "by the operator", Tone::kWarning);
  if (type == "redo") return row("redone", "by the operator");
  if (type == "commit") return row("committed", concat(text("commit"), " to ", text("ref")), Tone::kGood);
  if (type != "gate") return std::nullopt;
  const bool passed = event.value("passed", false);
  Strings not_run;
  for (const auto& check : event.value("checks", Json::array())) {
    if (check.value("status", "") == "pass" && !check.value("ran", true))
      not_run.push_back(check.value("id", ""));
  }
  return row("gate",
             concat(text("gate"), passed ? " gate passed" : " gate failed",
                    not_run.empty() ? "" : "; not run: ", join(not_run, ", ")),
             passed ? Tone::kGood : Tone::kWarning);
}

}  // namespace

std::optional<Row> timeline_row(const Json& event) {
  auto row = untimed_row(event);
  if (row) row->when = event.value("time", "");
  return row;
}

}  // namespace lanekeep::report
