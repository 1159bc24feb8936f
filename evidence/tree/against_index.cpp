#include "evidence/tree/against_index.hpp"

#include <fcntl.h>

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "evidence/git/boundary.hpp"
#include "evidence/git/plumbing.hpp"
#include "evidence/git/trees.hpp"
#include "evidence/tree/capture.hpp"
#include "evidence/tree/change_list.hpp"
#include "evidence/tree/content.hpp"

namespace lanekeep::evidence {
namespace {

// The tree's id settles it at once, except for a tree that was written in some older form.
Result<bool> is_staged(const Scope& scope, const Index& index) {
  const auto& head = scope.git.head.id;
  const auto& entries = index.entries;
  if (std::any_of(entries.begin(), entries.end(),
                  [](const auto& e) { return e.stage() != 0 || e.intent_to_add(); })) {
    return true;
  }
  if (head.empty()) return !entries.empty();
  const auto tree = TRY(plumbing(scope.checkout, {"rev-parse", "--verify", head + "^{tree}"}));
  if (trim(tree) == to_hex(root_tree_id(index, scope.checkout.hash))) return false;

  const auto listed = TRY(plumbing(scope.checkout, {"ls-tree", "-r", "-t", "-z", "--full-tree", head}));
  auto next = entries.begin();
  std::string sparse_folder;
  for (std::string_view rest = listed; !rest.empty();) {
    auto path = take_until(rest, '\0');
    const auto mode = std::strtoul(std::string(take_until(path, ' ')).c_str(), nullptr, 8);
    take_until(path, ' ');
    const auto id = take_until(path, '\t');
    if (!sparse_folder.empty() && path.starts_with(sparse_folder)) continue;
    const auto name = concat(path, mode == kTreeMode ? "/" : "");
    const bool indexed = next != entries.end() && next->path == name;
    if (mode == kTreeMode && !indexed) continue;
    if (!indexed || next->mode() != mode || to_hex(next->id()) != id) return true;
    if (mode == kTreeMode) sparse_folder = name;
    ++next;
  }
  return next != entries.end();
}

FileType type_of_mode(std::uint32_t mode) {
  return S_ISLNK(mode) ? FileType::kSymlink : (mode & S_IXUSR) != 0 ? FileType::kExecutable : FileType::kFile;
}

Entry entry_for(const IndexEntry& tracked) {
  return {.status = {type_of_mode(tracked.mode()), tracked.stamp()},
          .flags = Entry::kFromIndex | Entry::kInLfs,
          .id = tracked.id()};
}

class IndexComparison {
 public:
  explicit IndexComparison(const Snapshot& now) : now_(now) {}

  Result<Findings> run(const ExpectedHead& expected) {
    for (const auto& scope : now_.scopes) {
      indexes_.push_back(TRY(Index::read(scope.checkout.repository.git_folder, scope.checkout.hash)));
    }
    const auto& top = now_.scopes.front();
    const auto& [id, ref] = top.git.head;
    if (expected.id && (expected.id->empty() ? !id.empty() : !id.starts_with(*expected.id)))
      add_reason(top, kHeadChanged);
    if (expected.ref && *expected.ref != ref && "refs/heads/" + *expected.ref != ref)
      add_reason(top, kRefChanged);
    checked_out_at_ = TRY(status_at(AT_FDCWD, top.checkout.own("HEAD"))).value_or(Status{}).stamp.ctime;
    for (const auto& folder : now_.folders) TRY(compare_folder(folder));
    changes_.move_into(findings_, now_.worktree());
    return std::move(findings_);
  }

 private:
  void add_reason(const Scope& scope, std::string_view reason) {
    findings_.git_reasons.push_back(reason_in(scope.root, reason));
  }

  [[nodiscard]] std::string_view within_scope(std::uint32_t scope, std::string_view path) const {
    const auto& root = now_.scopes[scope].root;
    return path.substr(std::min(path.size(), root.empty() ? 0 : root.size() + 1));
  }

  Result<> compare_repository(std::uint32_t number) {
    const auto& scope = now_.scopes[number];
    if (TRY(is_staged(scope, indexes_[number]))) add_reason(scope, kIndexStaged);
    for (const auto& operation : operations_in(scope.git)) add_reason(scope, operation + " is under way");
    for (const auto& path : scope.absent) {
      const auto* tracked = find_entry(indexes_[number].entries, 0, within_scope(number, path));
      if (tracked == nullptr || tracked->stage() != 0 || (tracked->skip_worktree() && scope.checkout.sparse))
        continue;
      const auto then = entry_for(*tracked);
      changes_.add(scope, path, &then, nullptr, false, ChangeKind::kDeleted);
    }
    return {};
  }

  Result<> compare_nested(const Folder& folder) {
    const auto outer = now_.folder(folder_of(folder.path))->scope;
    const auto* link = find_entry(indexes_[outer].entries, 0, within_scope(outer, folder.path));
    const auto& scope = now_.scopes[folder.scope];
    if (link == nullptr || link->mode() != kGitlinkMode || scope.root != folder.path) {
      changes_.add_nested_repository(std::string(folder.path));
      return {};
    }
    if (scope.git.head.id != to_hex(link->id())) add_reason(scope, kHeadChanged);
    return compare_repository(folder.scope);
  }

  Result<> compare_folder(const Folder& folder) {
    if (folder.has(Folder::kNotEntered)) changes_.add_unexamined(std::string(folder.path));
    if (folder.path.empty()) {
      TRY(compare_repository(0));
    } else if (folder.has(Folder::kHasDotGit) && !folder.has(Folder::kIgnored)) {
      TRY(compare_nested(folder));
    }
    const auto& scope = now_.scopes[folder.scope];
    const auto inside = within_scope(folder.scope, folder.path);
    const auto prefix = concat(inside, inside.empty() ? "" : "/");
    const auto range = entries_under(indexes_[folder.scope].entries, 0, prefix);
    if (folder.has(Folder::kLooksBare) && !folder.has(Folder::kIgnored) && range.empty()) {
      changes_.add_nested_repository(std::string(folder.path));
    }
    for (const auto& entry : TRY(folder.entries())) {
      if (entry.is_folder()) continue;
      const bool ignored = entry.has(Entry::kIgnored);
      if (const auto* tracked = find_entry(range, prefix.size(), entry.name)) {
        TRY(compare_file(folder, entry, entry_for(*tracked)));
      } else if (!ignored || entry.status.stamp.ctime >= checked_out_at_) {
        changes_.add(scope, path_join(folder.path, entry.name), nullptr, &entry.status, ignored,
                     ChangeKind::kAdded);
      }
    }
    return {};
  }

  Result<> compare_file(const Folder& folder, const Entry& entry, Entry then) {
    const auto& scope = now_.scopes[folder.scope];
    const bool mode_is_lost =
        then.status.type == FileType::kSymlink ? !scope.checkout.symlinks : !scope.checkout.file_modes;
    if (mode_is_lost && is_regular(entry.status.type)) then.status.type = entry.status.type;
    bool same = entry.id == then.id;
    if (same && then.status.type == entry.status.type) return {};
    auto path = path_join(folder.path, entry.name);
    if (!same) {
      auto& size = then.status.stamp.size;
      if (size == 0 || size == (entry.status.stamp.size & 0xFFFFFFFF)) size = entry.status.stamp.size;
      const auto reached = TRY(reach(now_.worktree(), path));
      same = reached && TRY(has_bytes_of(reached->file, then));
      if (same && then.status.type == entry.status.type) return {};
    }
    changes_.add(scope, std::move(path), &then, &entry.status, false,
                 kind_of_change(then.status.type, entry.status.type, same));
    return {};
  }

  const Snapshot& now_;
  std::deque<Index> indexes_;        // By scope.
  std::int64_t checked_out_at_ = 0;  // Ignored files from before then are not listed.
  ChangeList changes_;
  Findings findings_;
};

}  // namespace

Result<Findings> compare_with_index(const git::Repository& repository, const ExpectedHead& expected,
                                    const CompareOptions& options) {
  const auto now = TRY(capture_snapshot(
      repository,
      {.enter_ignored = options.enter_ignored, .after_the_lane = true, .rehash = options.rehash}));
  auto findings = TRY(IndexComparison(now).run(expected));
  findings.notes.emplace_back(
      "INFO: with no --before snapshot, all that differs from HEAD counts, and refs, config and hooks are "
      "not compared");
  return findings;
}

}  // namespace lanekeep::evidence
