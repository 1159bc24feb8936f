#include "lane/workspace/transfer/undo.hpp"

#include <set>

#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/replace.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::transfer {
namespace {

// A FIFO or a socket has no content to put back.
std::uint32_t mode_to_restore(const EndPath& left) {
  return S_ISREG(left.old_mode) || S_ISLNK(left.old_mode) ? left.old_mode : 0;
}

// Whether the file that is there now has an access of the operator's choosing, which is then to stay.
// `lane apply` keeps a file's access but for the executable bit.
bool has_operators_access(const EndPath& left, const struct stat& now) {
  if (!S_ISREG(now.st_mode)) return false;
  if (left.access.is_known()) return Access::from(now) != left.access;
  return (now.st_mode & S_IXUSR) == (left.old_mode & S_IXUSR);
}

// Works out what differs from the baseline.
class Restoration {
 public:
  Restoration(const evidence::Baseline& baseline, const Tree& tree) : baseline_(baseline), tree_(tree) {}

  Result<> add(const EndPath& left) {
    const auto mode = mode_to_restore(left);
    for (const auto& folder : folders_above(left.path)) {
      if (!baseline_.had_folder(folder)) exact.unwanted_folders.insert(folder);
      if (mode != 0) TRY(want_folder(folder));
    }
    const auto now = TRY(tree_.examine(left.path));
    const bool restores_access = S_ISREG(mode) && !(now && has_operators_access(left, *now));
    const auto access = restores_access ? TRY(baseline_.access_of(left.path)) : Access{};
    const bool as_before = !now || S_ISDIR(now->st_mode)
                               ? mode == 0
                               : left.old_mode != 0 && baseline_.is_unchanged(left.path).value_or(false);
    if (!as_before) {
      replaced.push_back(&left);
      paths.push_back({left.path, mode, access});
    } else if (now && access.is_known() && access != Access::from(*now)) {
      exact.access[left.path] = access;
    }
    return {};
  }

  Result<> add(const evidence::SideEffect& effect) {
    using Kind = evidence::SideEffect::Kind;
    if (effect.kind == Kind::kFolderMade) {
      exact.unwanted_folders.insert(effect.path);
    } else if (effect.kind == Kind::kFolderRemoved) {
      for (const auto& folder : folders_above(effect.path + '/')) TRY(want_folder(folder));
    } else if (const auto now = TRY(tree_.examine(effect.path)); now && Access::from(*now) == effect.access) {
      exact.access[effect.path] = TRY(baseline_.access_of(effect.path));
    }
    return {};
  }

  std::vector<Replacement> paths;
  Exactness exact;
  std::vector<const EndPath*> replaced;

 private:
  Result<> want_folder(const std::string& path) {
    if (!wanted_.insert(path).second) return {};
    const auto now = TRY(tree_.examine(path));
    if (!now || !S_ISDIR(now->st_mode)) paths.push_back({path, S_IFDIR, TRY(baseline_.access_of(path))});
    return {};
  }

  const evidence::Baseline& baseline_;
  const Tree& tree_;
  std::set<std::string> wanted_;
};

}  // namespace

Result<> undo(const std::string& baseline_folder, const EndState& left, const std::string& journal,
              Strings& conflicts) {
  TRY(recover(journal));
  Strings named;
  for (const auto& path : left.paths) named.push_back(path.path);
  for (const auto& effect : left.side_effects) named.push_back(effect.path);
  const auto baseline = TRY(evidence::Baseline::load_around(baseline_folder, {}, named));
  const auto tree = TRY(Tree::open(baseline.repository().worktree));
  Restoration restoration(baseline, tree);
  for (const auto& path : left.paths) TRY(restoration.add(path));
  for (const auto& effect : left.side_effects) TRY(restoration.add(effect));

  Replacements replacements{.worktree = tree.root(), .paths = std::move(restoration.paths)};
  replacements.exact = std::move(restoration.exact);
  replacements.write_content = [&](const std::string& path, int fd) {
    return baseline.write_content(path, fd);
  };
  replacements.may_proceed = [&]() -> Result<> {
    for (const auto* path : restoration.replaced) {
      if (!TRY(has_mark(tree, *path))) conflicts.push_back(path->path);
    }
    if (conflicts.empty()) return {};
    return fail("there is newer work at ", some_of(conflicts),
                "; set it aside, or put those files back by hand");
  };
  return replace_paths(replacements, journal);
}

}  // namespace lanekeep::transfer
