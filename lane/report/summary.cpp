#include "lane/report/summary.hpp"

#include "broker/known_registries.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/report/next_steps.hpp"
#include "lane/run/run_result.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::report {
namespace {

constexpr std::size_t kLongestCall = 200;

class Closing {
 public:
  Closing(const registry::Lane& lane, const Json& manifest, std::size_t most)
      : lane_(lane), manifest_(manifest), verdict_(manifest.at("verdict")), most_(most) {}

  Lines write() {
    const bool passed = verdict_.at("code") == 0;
    lines_.push_back({in_plain_words(verdict_.at("summary")), !passed                     ? Tone::kBad
                                                              : manifest_.at("exit") == 0 ? Tone::kGood
                                                                                          : Tone::kPlain});
    for (const auto& fault : manifest_.at("faults"))
      lines_.push_back({labelled("error", fault.get<std::string>()), Tone::kBad});
    add_command();
    add_each(manifest_.at("changes"), "change", &Closing::describe_change);
    add_each(manifest_.at("refusals").at("calls"), "refusal", &Closing::describe_refusal);
    if (const std::uint64_t waived = manifest_.at("refusals").at("waived"); waived > 0) {
      lines_.push_back({labelled("waived", count_of(waived, "refusal")), Tone::kWarning});
    }
    add_each(manifest_.at("denied"), "destination", &Closing::describe_denial);
    for (const auto& note : verdict_.at("notes").get<Strings>())
      lines_.push_back({note, note.starts_with("WARNING:") ? Tone::kWarning : Tone::kQuiet});
    lines_.push_back({labelled("record", lane_.run_folder), Tone::kQuiet});
    std::ranges::move(next_lines(lane_, next_steps(lane_, manifest_)), std::back_inserter(lines_));
    return std::move(lines_);
  }

 private:
  void add_command() {
    const auto& command = manifest_.at("command");
    const std::string reason = command.at("reason");
    if (command.at("exit").is_null() || (command.at("exit") == 0 && reason.empty())) return;
    const auto status = concat("exit ", command.at("exit").get<int>());
    if (verdict_.at("code") == 0 && !run::ended_well(manifest_.at("exit")))
      lines_.front().text += "; but the command failed, so its work cannot be committed yet";
    lines_.push_back(
        {labelled("command", reason.empty() ? status : concat(reason, " (", status, ')')), Tone::kWarning});
  }

  void add_each(const Json& items, std::string_view noun, Line (Closing::*describe)(const Json&) const) {
    for (std::size_t i = 0; i < items.size() && i < most_; ++i)
      lines_.push_back((this->*describe)(items.at(i)));
    if (items.size() <= most_) return;
    lines_.push_back(
        {concat("and ", count_of(items.size() - most_, concat("more ", noun)), ": lane show ", lane_.name),
         Tone::kQuiet});
  }

  [[nodiscard]] Line describe_change(const Json& change) const {
    const auto& unowned = verdict_.at("unowned");
    const auto is_unowned = [&](const std::string& path) {
      return std::count(unowned.begin(), unowned.end(), path) > 0;
    };
    const std::string path = change.at("path");
    const std::string old_path = change.value("old_path", "");
    const bool outside = is_unowned(path) || is_unowned(old_path);
    return {labelled(change.at("kind").get<std::string>(),
                     concat(old_path.empty() ? "" : old_path + " -> ", path, outside ? "  (not owned)" : "")),
            outside ? Tone::kBad : Tone::kPlain};
  }

  [[nodiscard]] Line describe_refusal(const Json& refusal) const {
    const auto call = "git " + shell_join(refusal.at("argv").get<Strings>());
    const auto* remark = refusal.value("elsewhere", false)     ? "  (not aimed at this repository)"
                         : refusal.value("read_intent", false) ? "  (a read)"
                                                               : "";
    return {labelled("refused",
                     concat(call.substr(0, kLongestCall), call.size() > kLongestCall ? "..." : "", remark)),
            *remark == '\0' ? Tone::kBad : Tone::kQuiet};
  }

  [[nodiscard]] Line describe_denial(const Json& denial) const {
    const std::uint64_t count = denial.at("count");
    const std::string needs = denial.at("needs");
    const std::string reason = denial.value("reason", "");
    const std::string flag =
        denial.value("flag", needs.empty() ? "" : broker::ways_to_allow(needs, current_environment()));
    return {labelled("denied", concat(denial.at("to").get<std::string>(),
                                      count > 1 ? concat(", ", count, " times") : "",
                                      reason.empty() ? "" : ": " + reason,
                                      flag.empty() ? "" : concat("  (to allow: ", flag, ')'))),
            Tone::kWarning};
  }

  const registry::Lane& lane_;
  const Json& manifest_;
  const Json& verdict_;
  std::size_t most_;
  Lines lines_;
};

}  // namespace

std::string labelled(std::string_view label, std::string_view text) {
  return concat(label, std::string(label.size() < 10 ? 10 - label.size() : 1, ' '), text);
}

std::string in_plain_words(std::string text) {
  constexpr std::string_view kLead = "git guard recorded ";
  constexpr std::string_view kBeforeCalls = " non-read refusal(s): ";
  const auto start = text.find(kLead);
  const auto calls = text.find(kBeforeCalls, start);
  if (calls == std::string::npos) return text;
  const auto rest = text.substr(calls + kBeforeCalls.size());
  text.resize(start);
  text += rest == "commit" || rest == "push" ? concat("the agent tried to ", rest, ", and was stopped")
                                             : "the agent tried to change git, and was stopped: " + rest;
  return text;
}

Lines next_lines(const registry::Lane& lane, const Strings& steps) {
  Lines lines;
  for (const auto& step : steps)
    lines.push_back({labelled(lines.empty()                                                ? "next"
                              : lane.state == registry::State::kReady && lines.size() == 1 ? "then"
                                                                                           : "or",
                              step)});
  return lines;
}

Lines opening_lines(const registry::Lane& lane, const wire::Contract& contract) {
  Lines lines{{concat(lane.name, " runs ", workspace::Workspace::of(lane)->where(),
                      lane.owned.empty() ? ", read-only" : ", owning " + join(lane.owned, ", "))}};
  Strings enforced;
  for (const auto& protection : contract) {
    if (protection.status == wire::Status::kEnforced) {
      enforced.push_back(protection.name);
    } else {
      lines.push_back({labelled(to_text(protection.status), concat(protection.name, ": ", protection.detail)),
                       Tone::kWarning});
    }
  }
  if (!enforced.empty())
    lines.insert(lines.begin() + 1, {labelled("enforced", join(enforced, ", ")), Tone::kQuiet});
  return lines;
}

Result<Lines> closing_lines(const registry::Lane& lane, const Json& manifest, std::size_t most) {
  return decoding("manifest", [&] { return Closing(lane, manifest, most).write(); });
}

}  // namespace lanekeep::report
