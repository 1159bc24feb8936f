#include "vmctl/transfer/undo.hpp"

#include <algorithm>
#include <limits>

#include "evidence/glob.hpp"
#include "vmctl/base/digest.hpp"
#include "vmctl/transfer/path_rules.hpp"
#include "vmctl/transfer/replace.hpp"
#include "vmctl/transfer/transfer.hpp"
#include "vmctl/transfer/tree.hpp"

namespace lanekeep::transfer {
namespace {

// The file is the version, then records, each ended by a NUL. A path's own record comes before its details.
constexpr std::string_view kLeftVersion = "lanekeep left 1";
constexpr const char* kLeftFile = "/left";
constexpr char kPathRecord = 'p', kOtherEndRecord = 'o', kOldModeRecord = 'm', kMarkRecord = 'k';
constexpr char kIgnoredRecord = 'i', kUnexaminedRecord = 'u';

// Hashing is part of every run, and a sparse file costs a lane nothing to make.
constexpr std::uint64_t kMostBytesHashed = std::uint64_t{256} << 20;
constexpr std::string_view kNoFile = "nothing";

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

Result<bool> has_mark(const Tree& tree, const LeftPath& left) {
  const auto status = TRY(tree.examine(left.path));
  if (!status || S_ISDIR(status->st_mode)) return left.mark == kNoFile;
  if (!left.mark.starts_with(shape_mark(*status))) return left.mark == stat_mark(*status);
  return content_mark(tree, left.path, *status) == left.mark;
}

Result<Left> observe(const evidence::Findings& findings, const std::string& root,
                     std::uint64_t bytes_to_hash) {
  Left left{.unexamined = findings.unexamined};
  for (const auto& change : findings.ignored) left.ignored.push_back(change.path);
  const auto tree = TRY(Tree::open(root));
  for (const auto& change : findings.changes) {
    const bool renamed = change.kind == evidence::ChangeKind::kRenamed;
    std::string mark(kNoFile);
    if (const auto status = TRY(tree.examine(change.path)); status && !S_ISDIR(status->st_mode)) {
      mark = stat_mark(*status);
      if (const std::uint64_t size = status->st_size; size <= bytes_to_hash) {
        bytes_to_hash -= size;
        mark = content_mark(tree, change.path, *status).value_or(mark);
      }
    }
    left.paths.push_back({change.path, change.old_path, renamed ? 0 : change.old_mode, std::move(mark)});
    if (renamed) left.paths.push_back({change.old_path, change.path, change.old_mode, std::string(kNoFile)});
  }
  std::ranges::sort(left.paths, {}, &LeftPath::path);
  return left;
}

// A FIFO or a socket has no content to put back.
std::uint32_t mode_to_restore(const LeftPath& left) {
  return S_ISREG(left.old_mode) || S_ISLNK(left.old_mode) ? left.old_mode : 0;
}

Result<bool> is_as_before(const evidence::Baseline& baseline, const Tree& tree, const LeftPath& left) {
  const auto status = TRY(tree.examine(left.path));
  if (!status || S_ISDIR(status->st_mode)) return mode_to_restore(left) == 0;
  return left.old_mode != 0 && baseline.is_unchanged(left.path).value_or(false);
}

}  // namespace

Result<Left> Left::in_worktree(const evidence::Findings& findings, const std::string& worktree) {
  return observe(findings, worktree, kMostBytesHashed);
}

Result<Left> Left::in_result(const evidence::Findings& findings, const std::string& root) {
  return observe(findings, root, std::numeric_limits<std::uint64_t>::max());
}

Result<> Left::save(const std::string& lane_folder) const {
  auto text = concat(kLeftVersion, '\0');
  for (const auto& left : paths) {
    text += concat(kPathRecord, left.path, '\0', kOtherEndRecord, left.other_end, '\0', kOldModeRecord,
                   left.old_mode, '\0', kMarkRecord, left.mark, '\0');
  }
  for (const auto& path : ignored) text += concat(kIgnoredRecord, path, '\0');
  for (const auto& path : unexamined) text += concat(kUnexaminedRecord, path, '\0');
  return write_file_atomic(lane_folder + kLeftFile, text);
}

Result<Left> Left::load(const std::string& lane_folder) {
  const auto file = lane_folder + kLeftFile;
  const auto records = split(TRY(read_file(file, std::numeric_limits<std::size_t>::max())), '\0');
  if (records.empty() || records[0] != kLeftVersion) {
    return fail(file, " is damaged, or was written by a newer lanekeep; use that version");
  }
  Left left;
  for (const auto& record : records) {
    const auto text = record.substr(1);
    if (record[0] == kIgnoredRecord) left.ignored.push_back(text);
    if (record[0] == kUnexaminedRecord) left.unexamined.push_back(text);
    if (record[0] == kPathRecord) left.paths.push_back({.path = text});
    if (left.paths.empty()) continue;
    auto& last = left.paths.back();
    if (record[0] == kOtherEndRecord) last.other_end = text;
    if (record[0] == kMarkRecord) last.mark = text;
    if (record[0] == kOldModeRecord)
      last.old_mode = static_cast<std::uint32_t>(parse_number(text).value_or(0));
  }
  return left;
}

void Left::discard(const std::string& lane_folder) { ::unlink((lane_folder + kLeftFile).c_str()); }

std::vector<LeftPath> unowned_among(const std::vector<LeftPath>& paths, const Strings& owned) {
  auto unowned = paths;
  std::erase_if(unowned, [&](const LeftPath& left) {
    return evidence::owns(owned, left.path) &&
           (left.other_end.empty() || evidence::owns(owned, left.other_end));
  });
  return unowned;
}

Result<> undo(const evidence::Baseline& baseline, const std::vector<LeftPath>& paths,
              const std::string& journal, Strings& conflicts) {
  TRY(recover(journal));
  const auto tree = TRY(Tree::open(baseline.repository().worktree));
  Replacements replacements{.worktree = tree.root()};
  std::vector<const LeftPath*> to_restore;
  for (const auto& left : paths) {
    if (TRY(is_as_before(baseline, tree, left))) continue;
    to_restore.push_back(&left);
    replacements.paths.push_back({left.path, mode_to_restore(left)});
  }
  replacements.write_content = [&](const std::string& path, int fd) {
    return baseline.write_content(path, fd);
  };
  replacements.may_proceed = [&]() -> Result<> {
    for (const auto* left : to_restore) {
      if (!TRY(has_mark(tree, *left))) conflicts.push_back(left->path);
    }
    if (conflicts.empty()) return {};
    return fail("there is newer work at ", some_of(conflicts),
                "; set it aside, or put those files back by hand");
  };
  return replace_paths(replacements, journal);
}

}  // namespace lanekeep::transfer
