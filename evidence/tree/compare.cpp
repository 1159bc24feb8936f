#include "evidence/tree/compare.hpp"

#include <fcntl.h>

#include <set>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "evidence/git/boundary.hpp"
#include "evidence/host_run.hpp"
#include "evidence/tree/cache_mark.hpp"
#include "evidence/tree/change_list.hpp"
#include "evidence/tree/content.hpp"
#include "evidence/tree/walk.hpp"

namespace lanekeep::evidence {
namespace {

struct FolderToCompare {
  std::string path;
  const Folder* then = nullptr;  // Null for a new folder.
  const Scope* scope = nullptr;
  git::IgnoreRules rules;  // Always from before the lane.
  bool ignored = false;
  bool unrecorded = false;  // In a folder that the snapshot did not enter.
};

// An overlay holds only what differs, so there a name that is missing has not been deleted.
enum class Extent { kWholeTree, kOverlay };

std::vector<Listed> names_of(const std::vector<Entry>& entries) {
  std::vector<Listed> listing;
  listing.reserve(entries.size());
  for (const auto& entry : entries) listing.push_back({std::string(entry.name), entry.status});
  return listing;
}

class Comparison {
 public:
  Comparison(const Snapshot& before, const std::string& root, Extent extent, const CompareOptions& options)
      : before_(before), root_path_(root), extent_(extent), options_(options) {}

  Result<> walk_tree() {
    root_ = TRY(open_file(root_path_, O_RDONLY | O_DIRECTORY));
    const auto& scope = before_.scopes.front();
    return walk(std::vector{FolderToCompare{"", before_.folder(""), &scope, scope.first_rules()}},
                [&](const FolderToCompare& task, auto& more) { return visit(task, more); });
  }

  // For an overlay's list of deletions, after the walk.
  Result<> remove_listed(const Strings& paths) {
    std::map<std::string_view, Strings> by_folder;
    for (const auto& path : paths) {
      by_folder[folder_of(path)].push_back(name_of(path));
    }
    for (const auto& [path, names] : by_folder) {
      const auto* folder = before_.folder(path);
      if (folder == nullptr) continue;
      const auto entries = TRY(folder->entries());
      for (const auto& name : names) {
        if (const auto* entry = find_named(entries, name)) TRY(removed(*folder, *entry));
      }
    }
    return {};
  }

  ChangeList changes;

 private:
  Result<> visit(FolderToCompare task, std::vector<FolderToCompare>& more) {
    auto folder = OpenFolder::open(root_.get(), task.path);
    const bool wholly_ignored =
        task.ignored && (task.then == nullptr || task.unrecorded || task.then->has(Folder::kSmall));
    if (!folder && wholly_ignored) {
      changes.add_unexamined(task.path);
      return {};
    }
    if (!folder) return tl::unexpected(folder.error());
    const auto entries = task.then != nullptr ? TRY(task.then->entries()) : std::vector<Entry>();
    const bool stamped = task.then != nullptr && !options_.rehash && task.then->stamp.ctime != 0;
    const auto now =
        stamped || (task.then != nullptr && task.then->access.is_known()) ? folder->status() : Status{};
    const bool same_names = stamped && task.then->stamp == now.stamp;
    if (task.then != nullptr) {
      compare_access(task.path, SideEffect::Kind::kFolderAccess, task.then->access, now.access);
    } else if (!task.ignored && extent_ == Extent::kWholeTree) {
      changes.add_side_effect({task.path, SideEffect::Kind::kFolderMade});
    }
    auto listed = same_names ? folder->examine(names_of(entries)) : folder->list();
    if (!listed && wholly_ignored) {
      changes.add_unexamined(task.path);
      return {};
    }
    const auto listing = TRY(std::move(listed));
    look_for_new_repository(task, listing);
    if (task.then != nullptr) task.rules = task.rules.with(task.path, task.then->ignore_text);

    auto next = entries.begin();
    const auto pass_over_until = [&](const std::string* name) -> Result<> {
      for (; next != entries.end() && (name == nullptr || next->name < *name); ++next) {
        if (extent_ == Extent::kWholeTree) TRY(removed(*task.then, *next));
      }
      return {};
    };
    for (const auto& [name, status] : listing) {
      if (name == ".git") continue;
      TRY(pass_over_until(&name));
      const Entry* then = next != entries.end() && next->name == name ? &*next++ : nullptr;
      if (then != nullptr && then->is_folder() != (status.type == FileType::kFolder)) {
        TRY(removed(*task.then, *std::exchange(then, nullptr)));
      }
      if (status.type == FileType::kFolder) {
        descend(task, name, more);
      } else if (then == nullptr) {
        added(task, name, status);
      } else if (!is_untouched(status, *then, options_.rehash ? Stamps::kDistrusted : Stamps::kTrusted)) {
        TRY(touched(task, {folder->fd(), name, status}, *then));
      }
    }
    return pass_over_until(nullptr);
  }

  // An overlay's files have whatever access they were stored with.
  void compare_access(const std::string& path, SideEffect::Kind kind, const Access& then, const Access& now) {
    if (extent_ == Extent::kWholeTree && then.is_known() && then != now)
      changes.add_side_effect({path, kind, now});
  }

  void look_for_new_repository(const FolderToCompare& task, const std::vector<Listed>& listing) {
    const auto had = [&](Folder::Flag flag) { return task.then != nullptr && task.then->has(flag); };
    if (task.ignored && !had(Folder::kHasDotGit) && !holds_unignored(task)) return;
    bool found = looks_bare(listing) && !had(Folder::kLooksBare);
    if (find_listed(listing, ".git") != nullptr) {
      const auto& scopes = before_.scopes;
      const auto watched = [&](const Scope& scope) { return scope.root == task.path; };
      // A `.git` that was no repository may have become one.
      found = found || extent_ == Extent::kOverlay || !had(Folder::kHasDotGit) ||
              (!task.ignored && std::none_of(scopes.begin(), scopes.end(), watched) &&
               git::repository_at(path_join(root_path_, task.path)));
    }
    if (found) changes.add_nested_repository(task.path);
  }

  // An ignored folder may hold tracked files.
  static bool holds_unignored(const FolderToCompare& task) {
    const auto entries =
        task.then != nullptr ? task.then->entries().value_or(std::vector<Entry>()) : std::vector<Entry>();
    return std::any_of(entries.begin(), entries.end(),
                       [](const Entry& entry) { return !entry.is_folder() && !entry.has(Entry::kIgnored); });
  }

  // No mark makes a cache of a place that the host runs things from, or in which git tracks a file.
  [[nodiscard]] bool is_by_product(const FolderToCompare& folder) const {
    return runner_below(folder.path, folder.scope->hooks_folder()).empty() &&
           !folder.scope->awaits(folder.path) && is_marked_as_cache(root_.get(), folder.path);
  }

  void descend(const FolderToCompare& task, const std::string& name, std::vector<FolderToCompare>& more) {
    auto below = task;
    below.path = path_join(task.path, name);
    below.then = task.then != nullptr ? before_.folder(below.path) : nullptr;
    if (below.then == nullptr) {
      below.ignored = task.ignored || task.rules.match(below.path, true);
      if (options_.by_products && !below.ignored && is_by_product(below))
        return changes.add_by_product(std::move(below.path));
    } else {
      below.ignored = below.then->has(Folder::kIgnored);
      below.unrecorded = below.ignored && below.then->has(Folder::kNotEntered);
      below.scope = &before_.scopes[below.then->scope];
      if (below.scope != task.scope) below.rules = below.scope->first_rules();
    }
    if (below.ignored && (below.then == nullptr || below.unrecorded) && !options_.enter_ignored &&
        !before_.entered_ignored && runner_below(below.path, below.scope->hooks_folder()).empty() &&
        !below.scope->awaits(below.path)) {
      changes.add_unexamined(std::move(below.path));
    } else {
      more.push_back(std::move(below));
    }
  }

  void added(const FolderToCompare& task, const std::string& name, const Status& status) {
    auto path = path_join(task.path, name);
    // With no record of the folder, a ctime still tells which files have been written since.
    if (task.unrecorded && status.stamp.ctime < before_.taken) return;
    const bool ignored = (task.ignored || task.rules.match(path, false)) && !task.scope->awaits(path);
    if (!claim(path)) return;
    changes.add(
        *task.scope, std::move(path), nullptr, &status, ignored,
        task.unrecorded && extent_ == Extent::kWholeTree ? ChangeKind::kModified : ChangeKind::kAdded);
  }

  Result<> touched(const FolderToCompare& task, const FileAt& file, const Entry& then) {
    auto path = path_join(task.path, file.name);
    const auto same = has_bytes_of(file, then);
    if (!same && !then.has(Entry::kIgnored))
      return fail("cannot tell if ", path, " changed: ", same.error().message);
    claim(path);
    if (same.value_or(false) && file.status.type == then.status.type) {
      if (is_regular(then.status.type) && (!then.has(Entry::kIgnored) || then.has(Entry::kKept)))
        compare_access(path, SideEffect::Kind::kFileAccess, then.status.access, file.status.access);
      return {};
    }
    changes.add(*task.scope, std::move(path), &then, &file.status, then.has(Entry::kIgnored),
                kind_of_change(then.status.type, file.status.type, same.value_or(false)));
    return {};
  }

  Result<> removed(const Folder& folder, const Entry& entry) {
    const auto remove = [&](const Folder& in, std::string path, const Entry& gone, bool ignored) {
      if (claim(path))
        changes.add(before_.scopes[in.scope], std::move(path), &gone, nullptr, ignored, ChangeKind::kDeleted);
    };
    const auto path = path_join(folder.path, entry.name);
    if (!entry.is_folder()) {
      remove(folder, path, entry, entry.has(Entry::kIgnored));
      return {};
    }
    for (const auto* within : before_.folders_within(path)) {
      // Empty though it was, `git commit -a` would now drop the submodule.
      if (within->has(Folder::kSubmodule) && extent_ == Extent::kWholeTree)
        changes.add_reason(reason_in(within->path, "its folder is gone"));
      if (within->has(Folder::kNotEntered)) {
        remove(*within, concat(within->path, '/'), entry, true);
      } else {
        changes.add_side_effect({std::string(within->path), SideEffect::Kind::kFolderRemoved});
      }
      for (const auto& gone : TRY(within->entries())) {
        if (!gone.is_folder())
          remove(*within, path_join(within->path, gone.name), gone, gone.has(Entry::kIgnored));
      }
    }
    return {};
  }

  // An overlay can speak of one path twice; what lies under its root comes first, and wins.
  bool claim(const std::string& path) {
    if (extent_ == Extent::kWholeTree) return true;
    const std::lock_guard lock(mutex_);
    return claimed_.insert(path).second;
  }

  const Snapshot& before_;
  const std::string& root_path_;
  Extent extent_;
  CompareOptions options_;
  UniqueFd root_;
  std::mutex mutex_;
  std::set<std::string> claimed_;
};

}  // namespace

Result<Findings> compare_worktree(const Snapshot& before, const CompareOptions& options) {
  if (before.partial) return fail("only a part of the baseline was loaded");
  std::map<std::string_view, const Scope*> by_root;
  for (const auto& scope : before.scopes) by_root[scope.root] = &scope;
  Findings findings;
  for (const auto& [root, scope] : by_root)
    TRY(check_boundary(before.scopes.front().checkout.repository, scope->checkout, scope->git, root, options,
                       findings));
  Comparison comparison(before, before.worktree(), Extent::kWholeTree, options);
  TRY(comparison.walk_tree());
  comparison.changes.move_into(findings, before.worktree());
  return findings;
}

Result<Findings> compare_files(const Snapshot& before, const std::string& root,
                               const CompareOptions& options) {
  Comparison comparison(before, root, Extent::kWholeTree, options);
  TRY(comparison.walk_tree());
  Findings findings;
  comparison.changes.move_into(findings, root);
  findings.git_reasons.clear();
  return findings;
}

Result<Findings> compare_overlay(const Snapshot& before, const std::string& root, const Strings& deleted,
                                 bool by_products) {
  const CompareOptions options{.enter_ignored = true, .rehash = true, .by_products = by_products};
  Comparison comparison(before, root, Extent::kOverlay, options);
  TRY(comparison.walk_tree());
  TRY(comparison.remove_listed(deleted));
  Findings findings;
  comparison.changes.move_into(findings, root);
  return findings;
}

}  // namespace lanekeep::evidence
