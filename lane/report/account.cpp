#include "lane/report/account.hpp"

#include <set>

#include "common/sys/absence.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/record/history.hpp"
#include "lane/record/record.hpp"
#include "lane/report/patch_parts.hpp"
#include "lane/report/record_check.hpp"
#include "lane/report/timeline.hpp"
#include "lane/report/turns.hpp"
#include "lane/run/stored_task.hpp"

namespace lanekeep::report {
namespace {

constexpr std::size_t kLongestRow = 1000;
constexpr std::size_t kMostNeedingAttention = 20;

std::string cut_to(std::string_view text, std::size_t longest) {
  return text.size() <= longest
             ? std::string(text)
             : concat(text.substr(0, longest), " [", text.size() - longest, " more bytes]");
}

// JSON cannot hold a name that is not UTF-8, so the manifest has such a name in hex as well.
std::string exact_path(const Json& change) {
  const std::string hex = change.value("path_hex", "");
  std::string path = hex.empty() ? change.at("path").get<std::string>() : "";
  for (std::size_t at = 0; at < hex.size(); at += 2)
    path += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  return path;
}

class Accountant {
 public:
  Accountant(const registry::Lane& lane, const Json& manifest, envscrub::Redactor& redactor)
      : lane_(lane), manifest_(manifest), redactor_(redactor) {}

  void add_verdict(const std::string& brief) {
    const auto& verdict = manifest_.at("verdict");
    const auto& command = manifest_.at("command");
    account.lane = lane_.name;
    account.verdict = shown(verdict.at("summary").get<std::string>());
    account.tone = verdict.at("code") != 0     ? Tone::kBad
                   : manifest_.at("exit") == 0 ? Tone::kGood
                                               : Tone::kWarning;
    auto& facts = account.facts;
    for (const auto& fault : manifest_.at("faults")) add(facts, {{}, "error", fault, Tone::kBad});
    if (const std::uint64_t waived = manifest_.at("refusals").value("waived", 0); waived > 0) {
      add(facts, {{}, "waived", count_of(waived, "refused git call") + ", by the operator", Tone::kWarning});
    }
    if (!brief.empty()) add(facts, {{}, "brief", brief});
    add(facts, {{}, "command", shell_join(command.at("argv").get<Strings>())});
    add(facts,
        {{},
         "ended",
         trim_copy(concat("exit ", to_json_text(command.at("exit")), ' ', command.value("reason", ""))),
         command.at("exit") == 0 ? Tone::kPlain : Tone::kWarning});
    add(facts, {{}, "state", concat(to_text(lane_.state), ", ", to_text(lane_.place))});
    add(facts, {{}, "owns", lane_.owned.empty() ? "nothing" : join(lane_.owned, ", ")});
    if (!manifest_.value("head", "").empty()) add(facts, {{}, "from", manifest_.at("head")});
    for (const auto& note : verdict.at("notes")) add(facts, {{}, "note", note, Tone::kQuiet});
  }

  void add_files(PatchParts parts) {
    const auto unowned = manifest_.at("verdict").at("unowned").get<std::set<std::string>>();
    for (const auto& change : manifest_.at("changes")) {
      const auto path = exact_path(change);
      const std::string old_path = change.value("old_path", "");
      File file{.path = shown(old_path.empty() ? path : concat(old_path, " -> ", path)),
                .kind = shown(change.at("kind").get<std::string>())};
      const auto part = parts.find(path);
      add_diff(file, part == parts.end() ? PatchPart{.diff = "not in the patch\n"} : std::move(part->second));
      const bool owned =
          !unowned.contains(change.at("path").get<std::string>()) && !unowned.contains(old_path);
      (owned ? account.owned : account.unowned).push_back(std::move(file));
    }
    for (const auto* list : {"changes", "ignored"}) {
      for (const auto& change : manifest_.at(list)) {
        if (!change.contains("flag")) continue;
        add(account.flagged, {{},
                              change.at("kind"),
                              concat(exact_path(change), ": may be run by ", change.value("flag", "")),
                              Tone::kWarning});
      }
    }
  }

  void add_contract() {
    for (const auto& [name, entry] : manifest_.at("contract").get_ref<const Json::object_t&>()) {
      const std::string by = entry.at("by");
      add(account.contract, {{},
                             name,
                             concat(entry.value("status", ""), ": ", entry.value("detail", ""),
                                    by.empty() ? "" : " (" + by + ')'),
                             entry.at("status") == "enforced" ? Tone::kPlain : Tone::kWarning});
    }
  }

  // Runs of one event become one row, and so do a connection and its key use, over and over.
  void add_timeline(const std::vector<record::Logged>& events) {
    std::vector<std::pair<Row, std::size_t>> runs;
    for (const auto& event : events) {
      auto row = timeline_row(event);
      if (!row) continue;
      const bool repeats = row->label == "connected" || row->label == "key used";
      const auto recent = runs.end() - std::min<std::ptrdiff_t>(std::ssize(runs), repeats ? 2 : 1);
      const auto same = std::find_if(recent, runs.end(), [&](const auto& run) {
        return run.first.label == row->label && run.first.text == row->text;
      });
      if (same == runs.end()) {
        runs.emplace_back(std::move(*row), 1);
      } else {
        ++same->second;
      }
    }
    for (auto& [row, count] : runs) {
      add(account.timeline, std::move(row));
      if (count > 1) account.timeline.back().text += concat("  (", count, " times)");
    }
  }

  void add_approvals(const std::vector<registry::Approval>& approvals) {
    for (const auto& approval : approvals) {
      add(account.approvals,
          {approval.time, std::string(to_text(approval.kind)),
           concat(to_text(approval.decision), approval.who.empty() ? "" : ", by " + approval.who, ": ",
                  approval.content.starts_with('{') ? approval.subject : approval.content,
                  approval.rollback.empty() ? "" : "; rollback: " + approval.rollback),
           approval.is_given() ? Tone::kPlain : Tone::kWarning});
    }
  }

  void add_turns(const std::vector<TurnAccount>& turns) {
    if (turns.size() == 1 && turns[0].commands.empty()) return;
    for (const auto& turn : turns) {
      TurnRows one{concat("Turn ", turn.n), shown(summary_of(turn))};
      for (auto& row : rows_of(turn)) add(one.rows, std::move(row));
      account.turns.push_back(std::move(one));
    }
  }

  // After all the other parts.
  void add_attention(const std::vector<record::Logged>& events) {
    auto& rows = account.attention;
    const auto take = [&](const Row& row) {
      const auto is_same = [&](const Row& other) {
        return other.label == row.label && other.text == row.text;
      };
      if (rows.size() < kMostNeedingAttention && std::ranges::none_of(rows, is_same))
        rows.push_back({{}, row.label, row.text, row.tone});
    };
    for (const auto& file : account.unowned) take({{}, "not owned", file.path, Tone::kBad});
    for (const auto& check : record::latest<record::Gate>(events).checks) {
      if (check.status == "fail" || contains(check.detail, "WARNING"))
        take({{}, shown(check.id), shown(check.detail), Tone::kWarning});
    }
    for (const auto* part : {&account.flagged, &account.timeline, &account.contract}) {
      for (const auto& row : *part) {
        if ((row.tone == Tone::kWarning || row.tone == Tone::kBad) && row.label != "verdict" &&
            row.label != "gate")
          take(row);
      }
    }
  }

  void distrust(const std::string& why) {
    account.verdict = concat(kUnverified, account.verdict);
    account.tone = Tone::kBad;
    account.facts.insert(account.facts.begin(), {{}, "record", shown(why), Tone::kBad});
  }

  Account account;

 private:
  static std::string trim_copy(const std::string& text) { return std::string(trim(text)); }

  std::string shown(std::string_view text) { return printable(cut_to(redactor_.redact(text), kLongestRow)); }

  void add(Rows& rows, Row row) {
    row.when = shown(row.when.substr(0, 19));
    std::replace(row.when.begin(), row.when.end(), 'T', ' ');
    row.label = shown(row.label);
    row.text = shown(row.text);
    rows.push_back(std::move(row));
  }

  void add_diff(File& file, PatchPart part) const {
    file.added = part.added;
    file.removed = part.removed;
    file.diff = std::move(part.diff);
    if (part.is_cut) file.diff += concat("[too long to show; see `lane diff ", lane_.name, "`]\n");
  }

  const registry::Lane& lane_;
  const Json& manifest_;
  envscrub::Redactor& redactor_;
};

}  // namespace

Result<Account> account_of(registry::Registry& registry, const registry::Lane& lane) {
  if (!lane.verdict)
    return fail(lane.name, " has no verdict to report; `lane log ", lane.name, "` shows what it has done");
  const auto manifest = TRY(record::read_manifest(lane.files()));
  const auto policy = TRY(empty_if_absent(run::stored_policy(lane)));
  auto redactor = TRY(envscrub::Redactor::make({.patterns = policy.redact}));
  // A patch that cannot be read fails the check.
  auto parts = read_patch(lane.files().patch(), redactor).value_or(PatchParts{});
  const auto sound = check_record(lane);
  const auto events = record::history_of(lane);
  // They come from the log, so one that fails the check has none.
  const auto approvals =
      events ? TRY(record::approvals_of(registry, lane)) : std::vector<registry::Approval>{};
  const auto turns = events ? TRY(turns_of(lane, *events)) : std::vector<TurnAccount>{};
  return decoding("run record", [&] {
    Accountant accountant(lane, manifest, redactor);
    accountant.add_verdict(policy.brief);
    accountant.add_files(std::move(parts));
    accountant.add_contract();
    accountant.add_timeline(events.value_or(std::vector<record::Logged>{}));
    accountant.add_approvals(approvals);
    accountant.add_turns(turns);
    accountant.add_attention(events.value_or(std::vector<record::Logged>{}));
    if (!sound) accountant.distrust(sound.error().message);
    return std::move(accountant.account);
  });
}

}  // namespace lanekeep::report
