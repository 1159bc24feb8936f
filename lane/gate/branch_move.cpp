#include "lane/gate/branch_move.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <thread>

#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"
#include "lane/gate/trees.hpp"

namespace lanekeep::gate {
namespace {

constexpr std::time_t kLongestMoveSeconds = 60;

// Beside the index, since a rename cannot cross file systems.
std::string drafts_of(const git::Repository& repository, const std::string& commit) {
  return concat(repository.git_folder, "/lanekeep-", abbreviated(commit));
}

// Git never reads another's index.lock, so ours can say whose it is.
std::string lock_text(const std::string& commit) { return concat("lane commit ", commit, '\n'); }

// Fails with EEXIST if `to` exists. It appears whole, except on a file system that has no hard links.
Result<> link_or_copy(const std::string& from, const std::string& to) {
  if (::link(from.c_str(), to.c_str()) == 0) return {};
  if (errno != EPERM && errno != ENOTSUP && errno != ENOSYS) return fail_errno("cannot create ", to);
  const auto source = TRY(open_file(from, O_RDONLY));
  const auto copy = TRY(open_file(to, O_WRONLY | O_CREAT | O_EXCL, 0666));
  auto copied = for_each_piece(source.get(), from,
                               [&](std::string_view piece) { return write_all(copy.get(), piece); });
  // By an index's time git knows which files were edited too soon after it for their own times to show it.
  struct stat status {};
  if (copied && ::fstat(source.get(), &status) != 0) copied = fail_errno("cannot read ", from);
  const std::array<timespec, 2> times{{{status.st_mtime, 0}, {status.st_mtime, 0}}};
  if (copied && ::futimens(copy.get(), times.data()) != 0) copied = fail_errno("cannot set the time of ", to);
  if (!copied) ::unlink(to.c_str());
  return copied;
}

Result<> draft_index(const Git& git, const Target& target, const std::string& commit,
                     const std::string& draft) {
  Call call{
      .input = TRY(index_changes(git, target.parent, commit)),
      .index = draft,
      // Only here does git look at the work tree, to note that the committed files match. No filter is on.
      .tree = git.repository().worktree,
      .quarantined = false};
  TRY(git.output({"update-index", "-z", "--index-info"}, call));
  call.input.clear();
  TRY(git.answer({"update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"}, call));
  return {};
}

std::string head_lock_of(const git::Repository& repository) { return repository.git_folder + "/HEAD.lock"; }

std::string ref_lock_of(const git::Repository& repository, const Target& target) {
  return target.ref == "HEAD" ? head_lock_of(repository)
                              : concat(repository.common_folder, '/', target.ref, ".lock");
}

// Those locks of `git update-ref` that are there, each with its inode and time.
using RefLocks = std::map<std::string, std::pair<ino_t, std::time_t>>;

RefLocks ref_locks(const git::Repository& repository, const Target& target) {
  Strings paths{ref_lock_of(repository, target), repository.common_folder + "/reftable/tables.list.lock"};
  if (target.checked_out)
    paths.insert(paths.end(),
                 {head_lock_of(repository), repository.git_folder + "/reftable/tables.list.lock"});
  RefLocks locks;
  for (const auto& path : paths) {
    if (struct stat status{}; ::lstat(path.c_str(), &status) == 0)
      locks[path] = {status.st_ino, status.st_mtime};
  }
  return locks;
}

// Our git was killed this instant. Its locks are those that came while it ran, and outlast any living git's.
Result<> remove_locks_of_killed_git(const git::Repository& repository, const Target& target,
                                    const RefLocks& before) {
  const auto left = ref_locks(repository, target);
  if (!left.empty()) std::this_thread::sleep_for(std::chrono::seconds(1));
  for (const auto& [path, identity] : ref_locks(repository, target)) {
    if (!before.contains(path) && left.contains(path) && left.at(path) == identity) TRY(remove_tree(path));
  }
  return {};
}

// Through HEAD, because its reflog is what shows lanes in other work trees that the commit was not theirs.
Result<> move_ref(const Git& git, const Target& target, const std::string& commit,
                  const std::string& subject) {
  const auto locks = ref_locks(git.repository(), target);
  const auto moved = git.output({"update-ref", "-m", "lane commit: " + subject,
                                 target.checked_out ? "HEAD" : target.ref, commit, target.expected},
                                {.quarantined = false});
  if (moved) return {};
  if (moved.error().code == ECANCELED) TRY(remove_locks_of_killed_git(git.repository(), target, locks));
  const auto now = TRY(git.commit_at(target.ref));
  if (now == commit) return {};
  if (now != target.expected) return fail(target.ref, " moved while the gate ran; try again");
  return tl::unexpected(moved.error());
}

Result<> unlock_index(const git::Repository& repository, const std::string& commit) {
  const auto lock = repository.git_folder + "/index.lock";
  if (read_file(lock, 100) == lock_text(commit)) TRY(remove_tree(lock));
  return remove_tree(drafts_of(repository, commit));
}

Result<> move_with_index(const Git& git, const Target& target, const std::string& commit,
                         const std::string& subject) {
  const auto index = git.repository().git_folder + "/index";
  const auto drafts = drafts_of(git.repository(), commit);
  const auto before = drafts + "/before";
  const auto after = drafts + "/after";
  TRY(make_folders(drafts, 0777));
  TRY(write_file(drafts + "/lock", lock_text(commit), 0666));
  // While this is held, no `git commit` or `git switch` can run in the work tree.
  if (const auto locked = link_or_copy(drafts + "/lock", index + ".lock"); !locked) {
    return fail(locked.error().message, locked.error().code == EEXIST
                                            ? "; another git may be running, so try again when it has ended"
                                            : "");
  }
  if (TRY(git.checked_out_ref()) != target.ref)
    return fail("another branch was checked out while the gate ran; try again");
  if (TRY(git.commit_at(target.ref)) != target.expected)
    return fail(target.ref, " moved while the gate ran; try again");

  const bool had_index = path_exists(index);
  if (had_index) TRY(link_or_copy(index, before));
  if (had_index) TRY(link_or_copy(index, after));  // Git replaces an index, and never writes into one.
  TRY(draft_index(git, target, commit, after));
  if (std::rename(after.c_str(), index.c_str()) != 0) return fail_errno("cannot replace ", index);
  auto moved = move_ref(git, target, commit, subject);
  // In doubt the new index stays, since it can do no harm.
  if (moved || git.holds(target.ref, commit) != false) return moved;
  if ((had_index ? std::rename(before.c_str(), index.c_str()) : ::unlink(index.c_str())) == 0) return moved;
  return fail(moved.error().message, "; the lane's work is left staged");
}

std::time_t time_of_boot() {
#ifdef CLOCK_BOOTTIME
  constexpr auto kSinceBoot = CLOCK_BOOTTIME;
#else
  constexpr auto kSinceBoot = CLOCK_MONOTONIC;  // On macOS it runs during sleep too.
#endif
  timespec up{};
  return ::clock_gettime(kSinceBoot, &up) == 0 ? std::time(nullptr) - up.tv_sec : 0;
}

}  // namespace

Result<> move_branch(const Git& git, const Target& target, const std::string& commit,
                     const std::string& subject) {
  if (!target.checked_out) return move_ref(git, target, commit, subject);
  auto moved = move_with_index(git, target, commit, subject);
  TRY(unlock_index(git.repository(), commit));
  return moved;
}

Result<> clear_after_move(const git::Repository& repository, const Target& target, const std::string& commit,
                          std::time_t began) {
  // These are the locks of `git update-ref`, and are left only if that was killed too.
  const auto head_lock = head_lock_of(repository);
  const auto ref_lock = ref_lock_of(repository, target);
  // Git holds HEAD's lock, which stays empty, for as long as the branch's.
  if (read_file(ref_lock, 100).map([](const std::string& text) { return std::string(trim(text)); }) ==
      commit) {
    if (target.checked_out && read_file(head_lock, 100) == std::string()) TRY(remove_tree(head_lock));
    TRY(remove_tree(ref_lock));
  }
  // An empty lock names no owner. But one that dates from the move, and from before a restart, has none.
  for (const auto& [path, identity] : ref_locks(repository, target)) {
    const auto made = identity.second;
    if (made >= began && made < std::min(began + kLongestMoveSeconds, time_of_boot())) TRY(remove_tree(path));
  }
  return unlock_index(repository, commit);
}

}  // namespace lanekeep::gate
