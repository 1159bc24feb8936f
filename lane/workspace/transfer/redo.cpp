// Brings back into a work tree what undo kept, where nobody has worked since.
#include <algorithm>

#include "common/sys/path.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/undo.hpp"

namespace lanekeep::transfer {
namespace {

class Redoing {
 public:
  Redoing(const Tree& tree, const Tree& kept) : tree_(tree), kept_(kept) {}

  // Newest first, so that the oldest has the last word on a folder's access.
  Result<> add(const UndoStep& step) {
    for (const auto& undone : step.paths)
      TRY(add(undone, concat(name_of(step.folder), "/files/", undone.path)));
    exact_.unwanted_folders.insert(step.folders_made.begin(), step.folders_made.end());
    for (const auto& [path, access] : step.folders_before) folders_[path] = access;
    for (std::size_t i = 0; i < step.access_before.size(); ++i) {
      const auto& [path, access] = step.access_before[i];
      const auto now = TRY(tree_.examine(path));
      if (now && Access::from(*now) == step.access_after[i].access) exact_.access[path] = access;
      if (folders_.contains(path)) folders_[path] = access;
    }
    return {};
  }

  Result<Replacements> finish() {
    for (auto& wanted : paths_) {
      if (S_ISDIR(wanted.mode)) wanted.access = folders_.extract(wanted.path).mapped();
    }
    for (const auto& [path, access] : folders_) {
      const auto now = TRY(tree_.examine(path));
      if (!now || !S_ISDIR(now->st_mode)) paths_.push_back({path, S_IFDIR, access});
    }
    return Replacements{.worktree = tree_.root(),
                        .paths = std::move(paths_),
                        .exact = std::move(exact_),
                        .sources = kept_.root()};
  }

  Strings conflicts;
  QuickMarks seen;  // Of each path that is to change.

 private:
  Result<> add(const UndonePath& undone, std::string source) {
    using Kind = UndonePath::Kind;
    const auto& path = undone.path;
    // As `make clean` leaves an ignored file.
    const bool is_free = undone.kind == Kind::kIgnored && !TRY(tree_.examine(path));
    if (!is_free && !TRY(has_mark(tree_, {.path = path, .mark = undone.mark_after}))) {
      const bool is_back = undone.mark_before != kFolderMark &&
                           TRY(has_mark(tree_, {.path = path, .mark = undone.mark_before}));
      if (!is_back) conflicts.push_back(path);
      return {};
    }
    TRY(seen.add(tree_, path));
    const auto copy = TRY(kept_.examine(source));
    if (undone.kind != Kind::kNothing && !copy)
      return fail(kept_.full(source), " is gone; put it back there");
    if (undone.kind == Kind::kNothing || S_ISDIR(copy->st_mode)) paths_.push_back({path, 0});
    if (undone.kind == Kind::kNothing) return {};
    if (S_ISDIR(copy->st_mode)) folders_.try_emplace(path);
    Replacement wanted{.path = path, .mode = copy->st_mode, .source = std::move(source)};
    if (undone.kind == Kind::kFile) wanted.time = timespec{0, UTIME_NOW};
    paths_.push_back(std::move(wanted));
    return {};
  }

  const Tree& tree_;
  const Tree& kept_;
  std::vector<Replacement> paths_;
  Exactness exact_;
  std::map<std::string, Access> folders_;
};

}  // namespace

Result<> redo(const UndoBatch& batch, const std::string& worktree, const std::string& journal,
              Strings& conflicts) {
  const auto tree = TRY(Tree::open(worktree));
  const auto kept = TRY(Tree::open(batch.folder));
  Redoing redoing(tree, kept);
  for (auto step = batch.steps.rbegin(); step != batch.steps.rend(); ++step) TRY(redoing.add(*step));
  conflicts = redoing.conflicts;
  std::ranges::sort(conflicts);
  if (!conflicts.empty()) {
    return fail("there is newer work at ", some_of(conflicts),
                "; set it aside, or take the lane's files by hand from ", batch.folder);
  }
  auto replacements = TRY(redoing.finish());
  replacements.receipt = {batch.folder, name_at(batch.folder, Progress::kUnrecorded)};
  replacements.may_proceed = [&] { return redoing.seen.check(tree); };
  return replace_paths(replacements, journal);
}

}  // namespace lanekeep::transfer
