// Makes the commit with git's plumbing. The work tree is never read or written, and of the operator's index
// only the committed paths change.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "common/host/interruption.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "lane/gate/commit_gate.hpp"
#include "lane/gate/trees.hpp"
#include "lane/record/history.hpp"

namespace lanekeep::gate {
namespace {

// What git leaves in its folder while an operation waits for the operator.
constexpr auto kOperations =
    std::to_array<std::pair<const char*, const char*>>({{"MERGE_HEAD", "merge"},
                                                        {"CHERRY_PICK_HEAD", "cherry-pick"},
                                                        {"REVERT_HEAD", "revert"},
                                                        {"rebase-merge", "rebase"},
                                                        {"rebase-apply", "rebase"},
                                                        {"BISECT_LOG", "bisect"}});

// Git's own lock: the next index is made at index.lock and renamed into place. While it is held, no
// `git commit` or `git switch` can run in the work tree.
class NextIndex {
 public:
  explicit NextIndex(const Git& git) : git_(git), index_(git.repository().git_folder + "/index") {}
  NextIndex(const NextIndex&) = delete;
  NextIndex& operator=(const NextIndex&) = delete;
  ~NextIndex() {
    if (!lock_.empty()) ::unlink(lock_.c_str());
  }

  Result<> prepare(const std::string& changes) {
    const auto file = open_file(index_ + ".lock", O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (!file)
      return fail(file.error().message, "; another git may be running, so try again when it has ended");
    lock_ = index_ + ".lock";
    Call call{.index = lock_, .quarantined = false};
    if (struct stat status{}; ::stat(index_.c_str(), &status) == 0) {
      TRY(write_all(file->get(), TRY(read_file(index_, std::size_t{2} << 30))));
      // By the index's time git knows which files were edited too soon after it for their own times to show
      // it.
      const std::array<timespec, 2> times{{{status.st_mtime, 0}, {status.st_mtime, 0}}};
      if (::futimens(file->get(), times.data()) != 0) return fail_errno("cannot set the time of ", lock_);
    } else {
      TRY(git_.output({"read-tree", "--empty"}, call));
    }
    // Only here does git look at the work tree, to note that the committed files match. No filter is on.
    call.tree = git_.repository().worktree;
    call.input = changes;
    TRY(git_.output({"update-index", "-z", "--index-info"}, call));
    call.input.clear();
    (void)git_.output({"update-index", "-q", "--ignore-submodules", "--refresh"}, call);
    return {};
  }

  Result<> put_in_place() {
    if (!lock_.empty() && std::rename(lock_.c_str(), index_.c_str()) != 0)
      return fail_errno("cannot replace ", index_);
    lock_.clear();
    return {};
  }

 private:
  const Git& git_;
  std::string index_;
  std::string lock_;
};

Result<std::string> write_commit(const Git& git, const Candidate& candidate, const std::string& message) {
  const auto& parent = candidate.target.parent;
  Strings arguments{"commit-tree", candidate.tree};
  if (!parent.empty()) arguments.insert(arguments.end(), {"-p", parent});
  // commit-tree leaves this setting to its caller.
  const bool signs = git.is_on("commit.gpgsign", false);
  if (signs) arguments.emplace_back("--gpg-sign");
  return git.line(arguments, {.input = message, .signs = signs});
}

// Through HEAD, because its reflog is what shows lanes in other work trees that the commit was not theirs.
Result<> move_ref(const Git& git, const Target& target, const std::string& commit,
                  const std::string& subject) {
  if (target.checked_out && git.line({"symbolic-ref", "--quiet", "HEAD"}).value_or("HEAD") != target.ref) {
    return fail("another branch was checked out while the gate ran; try again");
  }
  const auto moved = git.output({"update-ref", "-m", "lane commit: " + subject,
                                 target.checked_out ? "HEAD" : target.ref, commit, target.expected},
                                {.quarantined = false});
  if (moved) return {};
  if (git.commit_at(target.ref) != target.expected)
    return fail(target.ref, " moved while the gate ran; try again");
  return tl::unexpected(moved.error());
}

bool is_trailer(const std::string& line) {
  const auto colon = line.find(": ");
  return colon != std::string::npos && colon > 0 && line.find_first_of(" \t") == colon + 1;
}

}  // namespace

Result<> check_undisturbed(registry::Registry& registry, const git::Repository& repository,
                           const Target& target) {
  for (const auto& other : TRY(registry.list(repository.common_folder))) {
    if (other.state != registry::State::kRunning || other.place == registry::Place::kVm) continue;
    if (other.worktree == repository.worktree || !target.checked_out) {
      return fail("the lane ", other.name,
                  " is running, and would be blamed for this commit; wait for it, or run `lane stop ",
                  other.name, '`');
    }
  }
  for (const auto& [mark, operation] : kOperations) {
    if (target.checked_out && path_exists(path_join(repository.git_folder, mark))) {
      return fail("a ", operation, " is under way in ", repository.worktree, "; finish or abort it first");
    }
  }
  return {};
}

std::string with_trailers(std::string_view message, const registry::Lane& lane,
                          const std::string& patch_digest) {
  std::string text(trim(without_bom(message)));
  std::erase(text, '\r');
  const auto gap = text.rfind("\n\n");
  const bool has_trailers =
      gap != std::string::npos && std::ranges::all_of(split(text.substr(gap), '\n'), is_trailer);
  return concat(text, has_trailers ? "\n" : "\n\n", "Lane-Run: ", lane.name,
                "\nLane-Patch: sha256:", patch_digest, '\n');
}

Result<std::string> commit(registry::Registry& registry, const Candidate& candidate,
                           std::string_view message) {
  if (!candidate.git || !candidate.checklist.passed()) return fail("the gate has not been passed");
  const auto& git = *candidate.git;
  const auto& target = candidate.target;
  const auto text = with_trailers(message, candidate.lane, candidate.patch_digest);
  std::string id;
  bool moved = false;
  const auto land = [&](registry::Lane& lane) -> Result<Json> {
    if (lane.ended != candidate.lane.ended || lane.state != candidate.lane.state)
      return fail(lane.name, " changed while the gate ran; try again");
    if (!TRY(registry::pending_for(registry, lane)).empty())
      return fail("an approval was asked for while the gate ran; try again");
    TRY(check_undisturbed(registry, git.repository(), target));
    NextIndex index(git);
    if (target.checked_out) TRY(index.prepare(TRY(index_changes(git, target.parent, candidate.tree))));
    TRY(move_ref(git, target, id, text.substr(0, text.find('\n'))));
    moved = true;
    TRY(index.put_in_place());
    lane.state = registry::State::kCompleted;
    lane.fate = registry::Fate::kCommitted;
    lane.note = concat("committed as ", abbreviated(id), " on ", target.ref);
    return Json{{"type", "commit"},
                {"commit", id},
                {"ref", target.ref},
                {"parent", target.parent},
                {"digest", candidate.patch_digest}};
  };
  const auto landed = [&]() -> Result<> {
    id = TRY(write_commit(git, candidate, text));
    TRY(git.keep(id, target.parent));
    TRY(interruption::check());
    TRY(record::add_to_log(registry, candidate.lane.name, land));
    return {};
  }();
  if (landed) return id;
  return tl::unexpected(Error{
      concat(moved ? concat("committed as ", abbreviated(id), ", but then: ") : "nothing was committed: ",
             landed.error().message),
      landed.error().code});
}

}  // namespace lanekeep::gate
