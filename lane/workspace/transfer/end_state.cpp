#include "lane/workspace/transfer/end_state.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "evidence/glob.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::transfer {
namespace {

using evidence::SideEffect;

// The file is the version, then records, each ended by a NUL. A path's own record comes before its details.
// Version 1 has neither access nor side effects. Version 2 has no ignored files to put back.
constexpr std::array<std::string_view, 3> kLeftVersions{"lanekeep left 1", "lanekeep left 2",
                                                        "lanekeep left 3"};
constexpr char kPathRecord = 'p', kOtherEndRecord = 'o', kOldModeRecord = 'm', kMarkRecord = 'k';
constexpr char kAccessRecord = 'a', kIgnoredRecord = 'i', kUnexaminedRecord = 'u', kIsIgnoredRecord = 'g';
constexpr std::string_view kSideEffectRecords = "MRDF";  // By SideEffect::Kind.

// What versions 1 and 2 have in place of a `time_mark`. It survives no rename.
std::string stat_mark(const struct stat& status) {
  return concat("stat ", status.st_ino, ' ', status.st_size, ' ', status.st_ctim.tv_sec, ' ',
                status.st_ctim.tv_nsec);
}

// The start of a mark by content, which costs no reading.
std::string shape_mark(const struct stat& status) {
  const auto* kind = S_ISLNK(status.st_mode) ? "link" : (status.st_mode & S_IXUSR) != 0 ? "program" : "file";
  return concat(kind, ' ', status.st_size, ' ');
}

Result<std::string> content_mark(const Tree& tree, const std::string& path, const struct stat& status) {
  if (S_ISLNK(status.st_mode)) return shape_mark(status) + sha256_of(TRY(tree.link_target(path)));
  if (!S_ISREG(status.st_mode)) return fail(path, " has no content");
  return shape_mark(status) + TRY(sha256_of_file(tree.full(path)));
}

std::string time_mark(const struct stat& status) {
  return concat("time ", shape_mark(status), status.st_mtim.tv_sec, ' ', status.st_mtim.tv_nsec);
}

Result<std::string> quick_mark(const Tree& tree, const std::string& path) {
  const auto status = TRY(tree.examine(path));
  if (!status) return std::string(kNoFileMark);
  return concat(status->st_ino, ' ', S_ISDIR(status->st_mode) ? "" : time_mark(*status));
}

Result<EndState> observe(const evidence::Findings& findings, const Tree& tree, Marker& marker) {
  EndState left{.side_effects = findings.side_effects, .unexamined = findings.unexamined};
  for (const auto& change : findings.changes) {
    const bool renamed = change.kind == evidence::ChangeKind::kRenamed;
    left.paths.push_back(
        {change.path, change.old_path, renamed ? 0 : change.old_mode, TRY(marker.mark(tree, change.path))});
    if (renamed)
      left.paths.push_back({change.old_path, change.path, change.old_mode, std::string(kNoFileMark)});
  }
  return left;
}

bool has_copy_of(const evidence::Baseline& baseline, const evidence::Change& change) {
  const auto original = baseline.original(change.path).value_or(std::nullopt);
  return original && original->has_content;
}

// A folder that came or went goes with the owned changes in it, or in its place.
bool owns_side_effect(const Strings& owned, const std::set<std::string>& owned_changes,
                      const SideEffect& effect) {
  const auto& path = effect.path;
  if (evidence::owns(owned, path)) return true;
  if (effect.kind == SideEffect::Kind::kFileAccess) return false;
  if (evidence::owns(owned, path_join(path, "anything"))) return true;
  if (effect.kind == SideEffect::Kind::kFolderAccess) return false;
  const auto next = owned_changes.lower_bound(path + '/');
  return (next != owned_changes.end() && is_within(*next, path)) ||
         std::ranges::any_of(folders_above(path),
                             [&](const auto& above) { return owned_changes.contains(above); });
}

}  // namespace

Result<std::string> Marker::mark(const Tree& tree, const std::string& path) {
  const auto status = TRY(tree.examine(path));
  if (!status || S_ISDIR(status->st_mode)) return std::string(kNoFileMark);
  const std::uint64_t size = status->st_size;
  if (size > bytes_left_) return time_mark(*status);
  bytes_left_ -= size;
  return content_mark(tree, path, *status).value_or(time_mark(*status));
}

bool is_by_content(std::string_view mark) { return !mark.starts_with("time ") && !mark.starts_with("stat "); }

Result<bool> has_mark(const Tree& tree, const EndPath& left) {
  const auto status = TRY(tree.examine(left.path));
  if (!status) return left.mark == kNoFileMark;
  if (S_ISDIR(status->st_mode)) return left.mark == kNoFileMark || left.mark == kFolderMark;
  if (!left.mark.starts_with(shape_mark(*status)))
    return left.mark == time_mark(*status) || left.mark == stat_mark(*status);
  return content_mark(tree, left.path, *status) == left.mark;
}

Result<> QuickMarks::add(const Tree& tree, const std::string& path) {
  marks_[path] = TRY(quick_mark(tree, path));
  return {};
}

Result<> QuickMarks::check(const Tree& tree) const {
  for (const auto& [path, mark] : marks_) {
    if (TRY(quick_mark(tree, path)) != mark)
      return fail(path, " has changed just now; wait until nothing writes to it, and try again");
  }
  return {};
}

Strings warnings_on_ignored(const evidence::Findings& findings, const evidence::Baseline& baseline) {
  std::map<std::pair<bool, bool>, Strings> paths;  // By whether there is a copy, and whether they are gone.
  for (const auto& change : findings.ignored) {
    if (change.kind != evidence::ChangeKind::kAdded)
      paths[{has_copy_of(baseline, change), change.new_mode == 0}].push_back(change.path);
  }
  Strings warnings;
  for (const auto& [how, named] : paths) {
    warnings.push_back(concat(
        "WARNING: the lane ", how.second ? "removed " : "overwrote ", count_of(named.size(), "ignored path"),
        how.first ? ", which `lane undo` can put back: " : ", of which no copy was kept: ", some_of(named)));
  }
  return warnings;
}

bool owns_both(const Strings& owned, const std::string& path, const std::string& other_end) {
  return evidence::owns(owned, path) && (other_end.empty() || evidence::owns(owned, other_end));
}

Result<EndState> EndState::in_worktree(const evidence::Findings& findings,
                                       const evidence::Baseline& baseline) {
  const auto tree = TRY(Tree::open(baseline.repository().worktree));
  Marker marker;
  auto left = TRY(observe(findings, tree, marker));
  for (const auto& change : findings.ignored) {
    const bool took_folders_place = std::ranges::binary_search(
        findings.side_effects, SideEffect{change.path, SideEffect::Kind::kFolderRemoved});
    if (!took_folders_place && !has_copy_of(baseline, change)) {
      left.ignored.push_back(change.path);
      continue;
    }
    const auto status = TRY(tree.examine(change.path));
    left.paths.push_back({.path = change.path,
                          .old_mode = change.old_mode,
                          .mark = status && S_ISDIR(status->st_mode) ? std::string(kFolderMark)
                                                                     : TRY(marker.mark(tree, change.path)),
                          .ignored = true});
  }
  for (const auto& folder : findings.by_products) {
    if (TRY(tree.examine(folder))) left.ignored.push_back(folder + '/');
  }
  for (auto& here : left.paths) {
    if (const auto status = TRY(tree.examine(here.path)); status && !S_ISDIR(status->st_mode))
      here.access = Access::from(*status);
  }
  std::ranges::sort(left.paths, {}, &EndPath::path);
  return left;
}

Result<EndState> EndState::in_result(const evidence::Findings& findings, const std::string& root) {
  Marker marker(std::numeric_limits<std::uint64_t>::max());
  auto left = TRY(observe(findings, TRY(Tree::open(root)), marker));
  std::ranges::sort(left.paths, {}, &EndPath::path);
  return left;
}

Result<> EndState::save(const registry::LaneFolder& folder) const {
  auto text = concat(kLeftVersions.back(), '\0');
  for (const auto& left : paths) {
    text += concat(kPathRecord, left.path, '\0', kOtherEndRecord, left.other_end, '\0', kOldModeRecord,
                   left.old_mode, '\0', kMarkRecord, left.mark, '\0', kAccessRecord,
                   PathAccess{"", left.access}.text(), '\0');
    if (left.ignored) text += concat(kIsIgnoredRecord, '\0');
  }
  for (const auto& [path, kind, access] : side_effects) {
    text += concat(kSideEffectRecords[static_cast<std::size_t>(kind)], PathAccess{path, access}.text(), '\0');
  }
  for (const auto& path : ignored) text += concat(kIgnoredRecord, path, '\0');
  for (const auto& path : unexamined) text += concat(kUnexaminedRecord, path, '\0');
  return write_file_atomic(folder.end_state(), text);
}

Result<EndState> EndState::load(const registry::LaneFolder& folder) {
  const auto file = folder.end_state();
  const auto records = split(TRY(read_file(file, std::numeric_limits<std::size_t>::max())), '\0');
  if (records.empty() || std::ranges::count(kLeftVersions, records[0]) == 0) {
    return fail(file, " is damaged, or was written by a newer lanekeep; use that version");
  }
  EndState left;
  for (const auto& record : records) {
    const auto text = record.substr(1);
    if (record[0] == kIgnoredRecord) left.ignored.push_back(text);
    if (record[0] == kUnexaminedRecord) left.unexamined.push_back(text);
    if (const auto kind = kSideEffectRecords.find(record[0]); kind != std::string_view::npos) {
      auto effect = PathAccess::from(text);
      left.side_effects.push_back(
          {std::move(effect.path), static_cast<SideEffect::Kind>(kind), effect.access});
    }
    if (record[0] == kPathRecord) left.paths.push_back({.path = text});
    if (left.paths.empty()) continue;
    auto& last = left.paths.back();
    if (record[0] == kOtherEndRecord) last.other_end = text;
    if (record[0] == kIsIgnoredRecord) last.ignored = true;
    if (record[0] == kMarkRecord) last.mark = text;
    if (record[0] == kAccessRecord) last.access = PathAccess::from(text).access;
    if (record[0] == kOldModeRecord)
      last.old_mode = static_cast<std::uint32_t>(parse_number(text).value_or(0));
  }
  return left;
}

void EndState::discard(const registry::LaneFolder& folder) { ::unlink(folder.end_state().c_str()); }

EndState EndState::unowned(const Strings& owned) const {
  EndState part{.ignored = ignored};
  std::set<std::string> owned_changes;
  for (const auto& left : paths) {
    if (owns_both(owned, left.path, left.other_end)) {
      owned_changes.insert(left.path);
    } else {
      part.paths.push_back(left);
    }
  }
  for (const auto& effect : side_effects) {
    if (!owns_side_effect(owned, owned_changes, effect)) part.side_effects.push_back(effect);
  }
  return part;
}

void EndState::remove(const EndState& part) {
  std::set<std::string> gone;
  for (const auto& left : part.paths) gone.insert(left.path);
  std::erase_if(paths, [&](const EndPath& left) { return gone.contains(left.path); });
  std::erase_if(ignored, [&](const std::string& path) { return gone.contains(path); });
  std::erase_if(side_effects, [&](const SideEffect& effect) {
    return std::ranges::binary_search(part.side_effects, effect);
  });
}

}  // namespace lanekeep::transfer
