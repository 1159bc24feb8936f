#include "evidence/verdict.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "common/sys/quote.hpp"

namespace lanekeep::evidence {
namespace {

constexpr std::size_t kMostSubcommands = 16;
constexpr std::size_t kMostInSummary = 200;  // `reasons` and `unowned` always hold all.
constexpr std::size_t kMostInNote = 20;

std::string shown_path(std::string_view path) {
  const auto text = printable(path);
  return contains(text, " ") ? shell_quote(text) : text;
}

std::string first_of(const Strings& items, std::size_t most, std::string_view separator) {
  if (items.size() <= most) return join(items, separator);
  return concat(join({items.begin(), items.begin() + most}, separator), " and ", items.size() - most,
                " more");
}

// For log lines that do not name it: the first word that is neither an option nor an option's value.
std::string subcommand_in(const Strings& argv) {
  static const std::set<std::string_view> kTakeValues{"-C",          "-c",          "--git-dir",
                                                      "--work-tree", "--namespace", "--config-env"};
  for (std::size_t i = 0; i < argv.size(); i += kTakeValues.contains(argv[i]) ? 2 : 1) {
    if (!argv[i].starts_with('-')) return argv[i];
  }
  return "(no subcommand)";
}

void remember(Strings& names, const std::string& name) {
  if (names.size() < kMostSubcommands && std::find(names.begin(), names.end(), name) == names.end()) {
    names.push_back(name);
  }
}

Strings boundary_reasons(const Findings& findings, const RefusalTally& refusals, bool strict_log) {
  Strings reasons;
  for (const auto& reason : findings.git_reasons) reasons.push_back(printable(reason));
  Strings logged;
  if (refusals.changes > 0) {
    logged.push_back(printable(concat("git guard recorded ", refusals.changes,
                                      " non-read refusal(s): ", join(refusals.subcommands, ", "))));
  }
  if (const auto others = refusals.reads + refusals.elsewhere; strict_log && others > 0) {
    logged.push_back(
        concat("git guard recorded a refusal of ", others, " other command(s), and the log is strict"));
  }
  const auto rest = std::find_if(reasons.begin(), reasons.end(), [](const auto& reason) {
    return reason != kHeadChanged && reason != kRefChanged && reason != kIndexStaged;
  });
  reasons.insert(rest, logged.begin(), logged.end());
  return reasons;
}

// A rename touches two.
Strings touched_paths(const std::vector<Change>& changes) {
  Strings paths;
  for (const auto& change : changes) {
    paths.push_back(change.path);
    if (change.kind == ChangeKind::kRenamed) paths.push_back(change.old_path);
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

// One glob a path while they are few; else one for each folder that holds them, or holds those.
std::string flags_to_own(const Strings& unowned) {
  std::set<std::string> names(unowned.begin(), unowned.end());
  for (std::size_t depth = 8; names.size() > kMostInNote && depth > 0; --depth) {
    std::set<std::string> folders;
    for (const auto& name : names) {
      auto end = name.find('/');
      for (std::size_t i = 1; i < depth && end != std::string::npos; ++i) end = name.find('/', end + 1);
      folders.insert(end == std::string::npos ? name : name.substr(0, end + 1));
    }
    names = std::move(folders);
  }
  Strings flags;
  for (const auto& name : names) {
    const auto glob = glob_for(name);
    const auto* const lead = glob.starts_with('-') ? "./" : "";
    flags.push_back("--own " + shell_quote(concat(lead, glob, glob.ends_with('/') ? "**" : "")));
  }
  return first_of(flags, kMostInNote, " ");
}

Strings notes_on(const Findings& findings, const RefusalTally& refusals) {
  Strings notes;
  std::size_t flagged = 0;
  for (const auto* changes : {&findings.changes, &findings.ignored}) {
    for (const auto& change : *changes) {
      if (change.flag.empty() || ++flagged > kMostInSummary) continue;
      notes.push_back(concat("WARNING: ", shown_path(change.path), " (", to_text(change.kind),
                             changes == &findings.ignored ? ", ignored by git" : "",
                             ") may later be run on the host by ", printable(change.flag),
                             "; review it first"));
    }
  }
  if (flagged > kMostInSummary)
    notes.push_back(concat("WARNING: and ", flagged - kMostInSummary, " more such files"));
  if (refusals.reads > 0)
    notes.push_back(concat("INFO: git guard refused ", refusals.reads, " read-only command(s)"));
  if (refusals.elsewhere > 0) {
    notes.push_back(
        concat("INFO: git guard refused ", refusals.elsewhere, " command(s) not aimed at this repository"));
  }
  Strings ignored;
  for (const auto& change : findings.ignored) ignored.push_back(shown_path(change.path));
  if (!ignored.empty()) {
    notes.push_back(
        concat("INFO: ", ignored.size(), " ignored path(s) changed: ", first_of(ignored, kMostInNote, " ")));
  }
  Strings folders;
  for (const auto& folder : findings.unexamined) folders.push_back(shown_path(folder + "/"));
  if (!folders.empty())
    notes.push_back("INFO: ignored folders not examined: " + first_of(folders, kMostInNote, " "));
  for (const auto& note : findings.notes) notes.push_back(printable(note));
  return notes;
}

}  // namespace

std::string_view to_text(ChangeKind kind) {
  constexpr std::array kNames{"added", "modified", "deleted", "renamed", "mode", "type"};
  return kNames.at(static_cast<std::size_t>(kind));
}

void RefusalTally::add(const wire::Refusal& refusal) {
  if (refusal.elsewhere) {
    ++elsewhere;
  } else if (refusal.read_intent) {
    ++reads;
  } else {
    ++changes;
    const auto name = refusal.subcommand.empty() ? subcommand_in(refusal.argv) : refusal.subcommand;
    remember(subcommands, name.substr(0, 64));
  }
}

void RefusalTally::add_malformed() {
  ++changes;
  remember(subcommands, "(malformed line)");
}

Verdict judge(const Findings& findings, const RefusalTally& refusals, const Terms& terms) {
  const bool may_write = terms.kind != LaneKind::kReadReview;
  const std::vector<Glob> owned(terms.owned.begin(), may_write ? terms.owned.end() : terms.owned.begin());
  const auto touched = touched_paths(findings.changes);
  Verdict verdict{.reasons = boundary_reasons(findings, refusals, terms.strict_log),
                  .notes = notes_on(findings, refusals)};
  Strings shown;
  for (const auto& path : touched) {
    if (std::any_of(owned.begin(), owned.end(), [&](const Glob& glob) { return glob.matches(path); }))
      continue;
    verdict.unowned.push_back(path);
    shown.push_back(shown_path(path));
  }

  if (!verdict.reasons.empty()) {
    verdict.code = VerdictCode::kGitBoundary;
    verdict.summary = "FAIL: Git boundary violation: " + first_of(verdict.reasons, kMostInSummary, ", ");
    if (!shown.empty())
      verdict.notes.push_back("INFO: also changed and not owned: " + first_of(shown, kMostInNote, " "));
  } else if (touched.empty() && terms.kind == LaneKind::kWrite) {
    verdict.code = VerdictCode::kNoChanges;
    verdict.reasons = {"write lane produced no changes"};
    verdict.summary = "FAIL: " + verdict.reasons[0];
  } else if (!shown.empty()) {
    verdict.code = VerdictCode::kOwnership;
    verdict.summary = "FAIL: ownership violation: " + first_of(shown, kMostInSummary, " ");
    verdict.notes.push_back(may_write
                                ? "If these changes belong to the task, add: " + flags_to_own(verdict.unowned)
                                : "A read-only lane owns nothing; to allow these changes, run it with: " +
                                      flags_to_own(verdict.unowned));
  } else {
    verdict.code = VerdictCode::kPass;
    verdict.summary = concat("PASS: ", touched.size(), " changed path(s), all within owned_paths");
  }
  for (const auto& path : shown) verdict.reasons.push_back("ownership violation: " + path);
  return verdict;
}

}  // namespace lanekeep::evidence
