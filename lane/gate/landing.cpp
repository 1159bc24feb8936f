#include "lane/gate/landing.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "lane/gate/branch_move.hpp"
#include "lane/gate/trial.hpp"
#include "lane/record/history.hpp"
#include "lane/run/stored_task.hpp"

namespace lanekeep::gate {
namespace {

constexpr int kCommitNoteVersion = 1;

struct CommitNote {
  git::Repository repository;
  Target target;
  std::string commit;
  std::string patch_digest;
  std::string message_digest;
  std::string lane_ended;  // Tells the run that was committed from any other of that name.
};

std::string notes_in(const std::string& state_folder) { return state_folder + "/commits"; }

// Taken before the registry's lock. The process that moves the branch inherits it.
Result<UniqueFd> lock_notes(const std::string& folder) {
  auto lock = TRY(open_file(folder, O_RDONLY | O_DIRECTORY));
  if (::flock(lock.get(), LOCK_EX) != 0) return fail_errno("cannot lock ", folder);
  return lock;
}

// Its fields are each ended by a NUL, since a path may be any bytes.
Result<> write_note(const std::string& path, const CommitNote& note) {
  const auto& [worktree, git_folder, common_folder] = note.repository;
  std::string text = concat(kCommitNoteVersion, '\0');
  for (const auto& field : {worktree, git_folder, common_folder, note.target.ref, note.target.parent,
                            std::string(note.target.checked_out ? "checked-out" : "apart"), note.commit,
                            note.patch_digest, note.message_digest, note.lane_ended}) {
    text += concat('=', field, '\0');
  }
  const auto file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL));
  TRY(write_all(file.get(), text));
  if (::fsync(file.get()) != 0) return fail_errno("cannot write ", path);
  return {};
}

// Nothing for one that was cut short, since then nothing else had begun.
Result<std::optional<CommitNote>> read_note(const std::string& path) {
  const auto text = TRY(read_file(path));
  auto fields = split(text, '\0');
  if (!text.ends_with('\0') || fields.empty()) return std::nullopt;
  if (fields[0] != concat(kCommitNoteVersion))
    return fail(path, " was written by a newer lanekeep; upgrade to settle that commit");
  if (fields.size() != 11) return std::nullopt;
  for (auto& field : fields) field.erase(0, 1);
  return CommitNote{{fields[1], fields[2], fields[3]},
                    {.ref = fields[4], .parent = fields[5], .checked_out = fields[6] == "checked-out"},
                    fields[7],
                    fields[8],
                    fields[9],
                    fields[10]};
}

record::Event complete_lane(registry::Lane& lane, const CommitNote& note) {
  lane.state = registry::State::kCompleted;
  lane.fate = registry::Fate::kCommitted;
  lane.note = concat("committed as ", abbreviated(note.commit), " on ", note.target.ref);
  return record::Commit{note.commit, note.target.ref, note.target.parent, note.patch_digest,
                        note.message_digest};
}

// Runs `work` in a session of its own, where neither Ctrl-C nor a kill of this process or its group reaches.
Result<> out_of_harms_way(const std::function<Result<>()>& work) {
  auto report = TRY(make_pipe());
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  if (pid == 0) {
    ::setsid();
    const auto done = work();
    ::_exit(done ? 0 : write_all(report.write.get(), done.error().message) ? 1 : 2);
  }
  Child child(pid);
  report.write.reset();
  const auto message = TRY(read_all(report.read.get()));
  const int status = TRY(child.wait());
  if (status == 0) return {};
  // If it was killed, its git may still be at work, and holds locks until it has ended.
  for (int waits = 0; status > 128 && waits < 500 && ::kill(-pid, 0) == 0; ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return fail(message.empty() ? concat("the process that moves the branch ended with status ", status)
                              : message);
}

Result<> complete_if_landed(registry::Registry& registry, const std::string& name, const CommitNote& note) {
  if (!TRY(registry.has(name)) || !is_folder(note.repository.git_folder)) return {};
  const auto lane = TRY(registry.find(name));
  if (lane.ended != note.lane_ended || lane.fate == registry::Fate::kCommitted) return {};
  const auto scratch = TRY(lane.files().scratch("gate"));
  const auto git = TRY(Git::open(note.repository, reach_of(TRY(run::stored_task(lane))), scratch.path()));
  if (!TRY(git.holds(note.target.ref, note.commit))) return {};
  TRY(record::add_to_log(registry, name, [&](registry::Lane& now) { return complete_lane(now, note); }));
  return {};
}

Result<> settle_note(registry::Registry& registry, const std::string& name) {
  const auto path = path_join(notes_in(registry.state_folder()), name);
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0)
    return errno == ENOENT ? Result<>() : fail_errno("cannot read ", path);
  if (const auto note = TRY(read_note(path))) {
    TRY(clear_after_move(note->repository, note->target, note->commit, status.st_mtime));
    TRY(complete_if_landed(registry, name, *note));
  }
  return remove_tree(path);
}

}  // namespace

Result<> land(registry::Registry& registry, const Candidate& candidate, const Landing& landing) {
  const auto& git = candidate.git.value();
  const auto& name = candidate.lane.name;
  const CommitNote note{git.repository(),       candidate.target,       landing.commit,
                        candidate.patch_digest, landing.message_digest, candidate.lane.ended};
  const auto folder = notes_in(registry.state_folder());
  const auto step = [&](registry::Lane& lane) -> Result<record::Event> {
    if (lane.ended != candidate.lane.ended || lane.state != candidate.lane.state ||
        lane.fate != candidate.lane.fate)
      return fail(name, " changed while the gate ran; try again");
    if (!TRY(registry::pending_for(registry, lane)).empty())
      return fail("an approval was asked for while the gate ran; try again");
    TRY(check_undisturbed(registry, note.repository, note.target));
    TRY(write_note(path_join(folder, name), note));
    TRY(out_of_harms_way([&] { return move_branch(git, note.target, landing.commit, landing.subject); }));
    return complete_lane(lane, note);
  };
  const auto landed = [&]() -> Result<> {
    TRY(make_folders(folder));
    const auto lock = TRY(lock_notes(folder));
    TRY(settle_note(registry, name));
    const auto recorded = record::add_to_log(registry, name, step);
    TRY(recorded ? remove_tree(path_join(folder, name)) : settle_note(registry, name));
    if (recorded || TRY(registry.find(name)).note.starts_with("committed as " + abbreviated(note.commit)))
      return {};
    return tl::unexpected(recorded.error());
  }();
  if (landed) return {};
  const auto moved = git.holds(note.target.ref, note.commit);
  return tl::unexpected(
      Error{concat(!moved   ? "the commit may or may not have been made: "
                   : *moved ? concat("committed as ", abbreviated(note.commit), ", but then: ")
                            : "nothing was committed: ",
                   landed.error().message),
            landed.error().code});
}

Result<> settle_commits() {
  // A state folder that cannot be named holds no note, and the command itself says what is wrong.
  const auto state = state_folder(current_environment());
  if (!state || !is_folder(notes_in(*state)) || TRY(list_folder(notes_in(*state))).empty()) return {};
  const auto lock = TRY(lock_notes(notes_in(*state)));
  auto registry = TRY(registry::Registry::open());
  Result<> all;
  for (const auto& name : TRY(list_folder(notes_in(*state)))) {
    if (const auto settled = settle_note(registry, name); !settled)
      all = fail("the commit of ", name,
                 " was cut short, and cannot be settled yet: ", settled.error().message);
  }
  return all;
}

}  // namespace lanekeep::gate
