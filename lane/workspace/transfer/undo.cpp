#include "lane/workspace/transfer/undo.hpp"

#include <algorithm>
#include <set>

#include "common/sys/path.hpp"
#include "evidence/tree/content.hpp"
#include "evidence/tree/copies.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::transfer {
namespace {

using Standing = evidence::CommittedFile::Standing;

// A FIFO or a socket has no content to put back.
std::uint32_t mode_to_restore(std::uint32_t mode) { return S_ISREG(mode) || S_ISLNK(mode) ? mode : 0; }

// Whether the file that is there now has an access of the operator's choosing, which is then to stay.
// `lane apply` keeps a file's access but for the executable bit.
bool has_operators_access(const EndPath& left, const struct stat& now) {
  if (!S_ISREG(now.st_mode)) return false;
  if (left.access.is_known()) return Access::from(now) != left.access;
  return (now.st_mode & S_IXUSR) == (left.old_mode & S_IXUSR);
}

// An old build product must not look newer than its sources.
timespec time_of(const evidence::Original& original) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  return {original.stamp.ctime / kSecond, original.stamp.ctime % kSecond};
}

// A file's size, time and inode, which moving it does not change.
std::pair<std::uint64_t, std::uint32_t> identity_of(const evidence::Stamp& stamp) {
  return {stamp.size, stamp.rest};
}

}  // namespace

bool is_too_large_for_a_patch(std::uint64_t size) { return size > evidence::kLargestRead; }

Result<Restoration> Restoration::plan(const std::string& baseline_folder, const EndState& left,
                                      const evidence::OwnCommit& own, const LandedPaths& landed) {
  Strings changed;
  for (const auto& path : left.paths) changed.push_back(path.path);
  auto named = changed;
  named.insert(named.end(), left.ignored.begin(), left.ignored.end());
  for (const auto& effect : left.side_effects) named.push_back(effect.path);
  auto baseline = TRY(evidence::Baseline::load_around(baseline_folder, {}, named));
  auto tree = TRY(Tree::open(baseline.repository().worktree));

  Restoration restoration(std::move(baseline), std::move(tree));
  restoration.committed_ = TRY(restoration.baseline_.committed_since(changed, own));
  for (const auto& [path, one] : landed) {
    if (one.ours) restoration.ours_[path] = *one.ours;
  }
  for (const auto& path : left.paths) TRY(restoration.add(path));
  for (const auto& effect : left.side_effects) TRY(restoration.add(effect));
  TRY(restoration.move_back_files(left.ignored));
  return restoration;
}

Result<> Restoration::add(const EndPath& left) {
  const auto commit = committed_.find(left.path);
  const bool is_committed = commit != committed_.end();
  if (ours_.contains(left.path) && (!is_committed || commit->second.standing != Standing::kCheckedOut))
    return add_merged(left, ours_[left.path]);
  if (is_committed && commit->second.standing != Standing::kEditedOnTop) {
    (commit->second.standing == Standing::kCheckedOut ? left_alone.committed : left_alone.entangled)
        .push_back(left.path);
    covered.paths.push_back(left);
    return {};
  }
  const auto mode = mode_to_restore(is_committed ? commit->second.mode : left.old_mode);
  const auto now = TRY(tree_.examine(left.path));
  const bool as_before =
      !is_committed && (!now || S_ISDIR(now->st_mode)
                            ? mode == 0
                            : left.old_mode != 0 && baseline_.is_unchanged(left.path).value_or(false));
  const auto original = TRY(baseline_.original(left.path));
  if (!as_before && !TRY(has_mark(tree_, left))) {
    if (left.ignored) {
      left_alone.newer_ignored[left.path] = original ? original->copy : "";
    } else {
      left_alone.conflicts.push_back(left.path);
    }
    return {};
  }

  covered.paths.push_back(left);
  restored.push_back(left.path);
  for (const auto& folder : folders_above(left.path)) {
    if (!baseline_.had_folder(folder)) exact_.unwanted_folders.insert(folder);
    if (mode != 0) TRY(want_folder(folder));
  }
  const bool restores_access =
      S_ISREG(mode) && mode == left.old_mode && !(now && has_operators_access(left, *now));
  const auto access = restores_access ? TRY(baseline_.access_of(left.path)) : Access{};
  if (as_before) {
    if (now && access.is_known() && access != Access::from(*now)) exact_.access[left.path] = access;
    return {};
  }
  Replacement wanted{
      .path = left.path, .mode = mode, .access = access, .displaces_folder = left.mark == kFolderMark};
  if (left.ignored && original) wanted.time = time_of(*original);
  return replace(left, std::move(wanted));
}

Result<> Restoration::add_merged(const EndPath& left, const std::string& root) {
  const bool is_as_applied = TRY(has_mark(tree_, left));
  if (!is_as_applied) {
    const auto before =
        root.empty() ? std::string(kNoFileMark) : TRY(Marker().mark(TRY(Tree::open(root)), left.path));
    if (!TRY(has_mark(tree_, {.path = left.path, .mark = before}))) {
      left_alone.conflicts.push_back(left.path);
      return {};
    }
  }
  covered.paths.push_back(left);
  restored.push_back(left.path);
  for (const auto& folder : folders_above(left.path)) {
    if (!baseline_.had_folder(folder)) exact_.unwanted_folders.insert(folder);
  }
  return is_as_applied ? replace(left, {.path = left.path, .mode = left.old_mode}) : Result<>();
}

Result<> Restoration::replace(const EndPath& left, Replacement wanted) {
  TRY(seen_.add(tree_, left.path));
  replaced_.push_back(left);
  paths_.push_back(std::move(wanted));
  return {};
}

Result<> Restoration::add(const evidence::SideEffect& effect) {
  using Kind = evidence::SideEffect::Kind;
  // A folder that came or went with a commit is the operator's, as its files are.
  const auto within = committed_.lower_bound(effect.path + '/');
  const bool with_commit = committed_.contains(effect.path) ||
                           (within != committed_.end() && is_within(within->first, effect.path));
  if (with_commit && (effect.kind == Kind::kFolderMade || effect.kind == Kind::kFolderRemoved)) return {};

  covered.side_effects.push_back(effect);
  if (effect.kind == Kind::kFolderMade) {
    exact_.unwanted_folders.insert(effect.path);
  } else if (effect.kind == Kind::kFolderRemoved) {
    for (const auto& folder : folders_above(effect.path + '/')) TRY(want_folder(folder));
  } else if (const auto now = TRY(tree_.examine(effect.path)); now && Access::from(*now) == effect.access) {
    exact_.access[effect.path] = TRY(baseline_.access_of(effect.path));
  }
  return {};
}

Result<> Restoration::want_folder(const std::string& path) {
  if (!wanted_folders_.insert(path).second) return {};
  const auto now = TRY(tree_.examine(path));
  if (!now || !S_ISDIR(now->st_mode)) {
    paths_.push_back({path, S_IFDIR, baseline_.had_folder(path) ? TRY(baseline_.access_of(path)) : Access{}});
  }
  return {};
}

// The baseline has no copy of a huge file. But if the lane only moved it, the file itself can go back.
Result<> Restoration::move_back_files(const Strings& ignored) {
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::string> leaving;
  for (const auto& left : replaced_) {
    if (const auto now = TRY(tree_.examine(left.path)); now && S_ISREG(now->st_mode))
      leaving[identity_of(evidence::Status::from(*now).stamp)] = left.path;
  }
  const auto fill_in = [&](Replacement& wanted) -> Result<bool> {
    const auto original = TRY(baseline_.original(wanted.path));
    if (!original || original->has_content || !S_ISREG(original->mode)) return false;
    const auto moved = leaving.find(identity_of(original->stamp));
    if (moved == leaving.end() || moved->second == wanted.path) return false;
    wanted.mode = original->mode;
    wanted.source = moved->second;
    moved_back_from_.insert(moved->second);
    return true;
  };
  for (auto& wanted : paths_) {
    if (S_ISREG(wanted.mode) && !committed_.contains(wanted.path) && !ours_.contains(wanted.path))
      TRY(fill_in(wanted));
  }
  for (const auto& path : ignored) {
    Replacement wanted{.path = path};
    if (path.ends_with('/') || !TRY(fill_in(wanted))) continue;
    if (TRY(tree_.examine(path))) {
      moved_back_from_.erase(wanted.source);
      continue;
    }
    for (const auto& folder : folders_above(path)) TRY(want_folder(folder));
    covered.paths.push_back({.path = path, .mark = std::string(kNoFileMark), .ignored = true});
    restored.push_back(path);
    TRY(replace(covered.paths.back(), std::move(wanted)));
  }
  return {};
}

// Before the journal opens the read-only ones.
Result<> Restoration::note_folders(UndoStep& step) const {
  std::map<std::string, Access> may_go;
  const auto note = [&](const std::string& path, const struct stat& status) -> Result<bool> {
    if (S_ISDIR(status.st_mode)) may_go[path] = Access::from(status);
    return true;
  };
  for (const auto& path : exact_.unwanted_folders) {
    if (const auto now = TRY(tree_.examine(path))) TRY(note(path, *now));
  }
  for (const auto& wanted : paths_) {
    if (S_ISDIR(wanted.mode)) step.folders_made.push_back(wanted.path);
    const auto now = TRY(tree_.examine(wanted.path));
    if (wanted.mode == 0 || !now || !S_ISDIR(now->st_mode)) continue;
    TRY(note(wanted.path, *now));
    if (!wanted.displaces_folder) TRY(tree_.visit_below(wanted.path, note));
  }
  for (const auto& [path, access] : may_go) step.folders_before.push_back({path, access});
  for (const auto& [path, access] : exact_.access) {
    const auto now = TRY(tree_.examine(path));
    if (!now) continue;
    step.access_before.push_back({path, Access::from(*now)});
    step.access_after.push_back({path, access});
  }
  return {};
}

Result<> Restoration::keep_files(UndoStep& step, const StagedAt& staged_at) const {
  using Kind = UndonePath::Kind;
  const auto kept = TRY(Tree::open(step.folder));
  std::set<std::string> made, whole;
  Marker marker;
  for (const auto& left : replaced_) {
    const auto& path = left.path;
    // What lies in a folder that is kept whole comes back with it.
    if (std::ranges::any_of(folders_above(path),
                            [&](const std::string& above) { return whole.contains(above); }))
      continue;
    if (left.mark == kFolderMark) whole.insert(path);
    const auto staged = staged_at(path);
    UndonePath undone{path, Kind::kNothing, left.mark,
                      staged.empty() ? std::string(kNoFileMark) : TRY(marker.mark(tree_, staged))};
    if (const auto now = TRY(tree_.examine(path));
        now && (!S_ISDIR(now->st_mode) || left.mark == kFolderMark)) {
      undone.kind = left.ignored ? Kind::kIgnored : is_by_content(left.mark) ? Kind::kFile : Kind::kTimedFile;
      TRY(duplicate(tree_, path, kept, "files/" + path, made));
      const std::uint64_t size = now->st_size;
      const auto old_size = TRY(baseline_.original(path)).value_or(evidence::Original{}).stamp.size;
      const bool in_no_patch =
          left.ignored ? size > evidence::kLargestIgnoredKept
                       : is_too_large_for_a_patch(std::max(size, old_size)) || (now->st_mode & S_IRUSR) == 0;
      if (S_ISREG(now->st_mode) && in_no_patch && left.other_end.empty() && !moved_back_from_.contains(path))
        step.only_copies.push_back("files/" + path);
    }
    step.paths.push_back(std::move(undone));
  }
  TRY(flush(kept, made));
  return step.save();
}

Result<> Restoration::carry_out(UndoStep& step, const std::string& journal) const {
  TRY(note_folders(step));
  Replacements replacements{.worktree = tree_.root(),
                            .paths = paths_,
                            .exact = exact_,
                            .sources = tree_.root(),
                            .receipt = {step.folder, name_at(step.folder, Progress::kUnrecorded)}};
  replacements.write_content = [&](const std::string& path, int fd) -> Result<> {
    if (ours_.contains(path)) return copy_content(TRY(Tree::open(ours_.at(path))), path, fd);
    const auto commit = committed_.find(path);
    return commit != committed_.end() ? baseline_.write_committed(commit->second, fd)
                                      : baseline_.write_content(path, fd);
  };
  replacements.when_staged = [&](const StagedAt& staged_at) { return keep_files(step, staged_at); };
  replacements.may_proceed = [&] { return seen_.check(tree_); };
  return replace_paths(replacements, journal);
}

}  // namespace lanekeep::transfer
