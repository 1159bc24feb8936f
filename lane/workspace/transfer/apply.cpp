// Writes a merge to the work tree, and keeps what undo needs to take it back.
#include <limits>

#include "lane/workspace/transfer/merge.hpp"
#include "lane/workspace/transfer/replace.hpp"

namespace lanekeep::transfer {
namespace {

// Undo goes back to before the first apply, unless the operator has worked on the file since.
Result<> note_landing(const Tree& worktree, const MergedPath& one, LandedPath& landed, bool is_first) {
  landed.theirs = one.theirs.root;
  if (!one.is_written()) return {};
  if (!landed.left || !TRY(has_mark(worktree, *landed.left))) {
    landed.left = EndPath{.path = one.path, .other_end = one.other_end, .old_mode = one.ours.mode};
    if (!is_first || one.outcome != MergedPath::Outcome::kTaken) landed.ours = one.ours.root;
  }
  landed.left->mark = one.merged.mode == 0 ? std::string(kNoFileMark)
                                           : TRY(Marker(std::numeric_limits<std::uint64_t>::max())
                                                     .mark(TRY(Tree::open(one.merged.root)), one.path));
  return {};
}

}  // namespace

Result<> apply(const std::string& worktree, const Merge& merge, const std::string& landed_folder,
               const std::string& journal) {
  const auto tree = TRY(Tree::open(worktree));
  auto landed = TRY(load_landed(landed_folder));
  Replacements replacements{.worktree = worktree};
  std::map<std::string, std::string> roots;
  for (const auto& one : merge.paths) {
    if (one.outcome == MergedPath::Outcome::kConflict) continue;
    const bool is_first = !landed.contains(one.path);
    TRY(note_landing(tree, one, landed[one.path], is_first));
    if (one.is_written()) replacements.paths.push_back({one.path, one.merged.mode});
    roots[one.path] = one.merged.root;
  }
  if (roots.empty()) return {};
  if (replacements.paths.empty()) return save_landed(landed_folder, landed);

  replacements.receipt = TRY(draft_landed(landed_folder, landed));
  replacements.write_content = [&](const std::string& path, int fd) -> Result<> {
    return copy_content(TRY(Tree::open(roots[path])), path, fd);
  };
  replacements.may_proceed = [&] { return merge.seen.check(tree); };
  return replace_paths(replacements, journal);
}

}  // namespace lanekeep::transfer
