// A VM's result goes into the work tree only where the operator has done nothing since the lane began.
#include <array>
#include <map>

#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/replace.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {
namespace {

using Chunk = std::array<char, std::size_t{64} << 10>;

Result<std::string_view> next_chunk(const UniqueFd& file, Chunk& chunk, const std::string& path) {
  const auto count = ::read(file.get(), chunk.data(), chunk.size());
  if (count < 0) return fail_errno("cannot read ", path);
  return std::string_view(chunk.data(), count);
}

Result<> copy_content(const Tree& from, const std::string& path, int fd) {
  const auto put = [&](std::string_view bytes) {
    return write_all(fd, bytes) ? Result<>{} : fail_errno("cannot write ", path);
  };
  if (const auto status = TRY(from.examine(path)); status && S_ISLNK(status->st_mode)) {
    return put(TRY(from.link_target(path)));
  }
  const auto file = TRY(from.open_to_read(path));
  Chunk chunk;
  for (;;) {
    const auto bytes = TRY(next_chunk(file, chunk, path));
    if (bytes.empty()) return {};
    TRY(put(bytes));
  }
}

Result<bool> holds_already(const Tree& worktree, const Tree& result, const Replacement& wanted) {
  const auto& path = wanted.path;
  const auto now = TRY(worktree.examine(path));
  if (!now || S_ISDIR(now->st_mode)) return wanted.mode == 0;
  if ((now->st_mode & S_IFMT) != (wanted.mode & S_IFMT)) return false;
  if (S_ISLNK(wanted.mode)) return TRY(worktree.link_target(path)) == TRY(result.link_target(path));
  if ((now->st_mode & S_IXUSR) != (wanted.mode & S_IXUSR)) return false;

  const auto ours = TRY(worktree.open_to_read(path));
  const auto theirs = TRY(result.open_to_read(path));
  Chunk our_chunk, their_chunk;
  for (;;) {
    const auto bytes = TRY(next_chunk(ours, our_chunk, path));
    if (bytes != TRY(next_chunk(theirs, their_chunk, path))) return false;
    if (bytes.empty()) return true;
  }
}

// What one path holds before the lane and after it, as git's modes; 0 is nothing.
struct Transition {
  std::uint32_t before = 0;
  std::uint32_t after = 0;
};
using Transitions = std::map<std::string, Transition>;

Transitions transitions_of(const std::vector<evidence::Change>& changes) {
  Transitions transitions;
  for (const auto& change : changes) {
    transitions[change.path].after = change.new_mode;
    const bool renamed = change.kind == evidence::ChangeKind::kRenamed;
    transitions[renamed ? change.old_path : change.path].before |= change.old_mode;
  }
  return transitions;
}

Result<Strings> with_newer_work(const evidence::Baseline& baseline, const Tree& worktree,
                                const Transitions& transitions) {
  Strings paths;
  for (const auto& [path, transition] : transitions) {
    // Whether a folder can give way to a file depends on what is in it, which `replace_paths` looks at.
    const auto now = TRY(worktree.examine(path));
    const bool is_file = now && !S_ISDIR(now->st_mode);
    if (is_file != (transition.before != 0) || (is_file && !TRY(baseline.is_unchanged(path))))
      paths.push_back(path);
  }
  return paths;
}

// A path that holds the lane's version is no conflict, so an apply can be repeated.
Result<Transitions> still_to_make(const Tree& worktree, const Tree& result,
                                  const std::vector<evidence::Change>& changes) {
  Transitions left;
  for (const auto& [path, transition] : transitions_of(changes)) {
    if (!TRY(holds_already(worktree, result, {path, transition.after}))) left.emplace(path, transition);
  }
  return left;
}

}  // namespace

Result<Strings> conflicts(const evidence::Baseline& baseline, const evidence::Overlay& overlay,
                          const std::vector<evidence::Change>& changes) {
  const auto worktree = TRY(Tree::open(baseline.repository().worktree));
  const auto result = TRY(Tree::open(overlay.root));
  return with_newer_work(baseline, worktree, TRY(still_to_make(worktree, result, changes)));
}

Result<> apply(const evidence::Baseline& baseline, const evidence::Overlay& overlay,
               const std::vector<evidence::Change>& changes, const std::string& journal) {
  TRY(recover(journal));
  const auto worktree = TRY(Tree::open(baseline.repository().worktree));
  const auto result = TRY(Tree::open(overlay.root));
  const auto transitions = TRY(still_to_make(worktree, result, changes));

  Replacements replacements{.worktree = worktree.root()};
  for (const auto& [path, transition] : transitions) replacements.paths.push_back({path, transition.after});
  replacements.write_content = [&](const std::string& path, int fd) {
    return copy_content(result, path, fd);
  };
  replacements.may_proceed = [&]() -> Result<> {
    const auto paths = TRY(with_newer_work(baseline, worktree, transitions));
    if (paths.empty()) return {};
    return fail("the work tree has newer work at ", some_of(paths));
  };
  return replace_paths(replacements, journal);
}

}  // namespace lanekeep::transfer
