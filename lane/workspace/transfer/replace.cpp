#include "lane/workspace/transfer/replace.hpp"

#include <fcntl.h>

#include <array>
#include <map>
#include <set>

#include "common/host/digest.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/pieces.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/journal.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::transfer {
namespace {

// Works out the renames. A new folder is staged whole and arrives by one rename, as a file does.
class Planner {
 public:
  Planner(const Tree& tree, const Replacements& replacements)
      : tree_(tree), paths_(replacements.paths), exact_(replacements.exact) {}

  Result<Moves> plan() {
    moves_ = {.worktree = tree_.root(), .stage = ".lanekeep-staging-" + random_hex(6)};
    for (const auto& wanted : paths_) {
      const auto& path = wanted.path;
      const auto mode = wanted.mode;
      if (const auto fault = path_fault(path)) return fail("'", path, "' ", *fault);
      if (S_ISDIR(mode) && exact_) continue;
      if (mode != 0 && !S_ISREG(mode) && !S_ISLNK(mode) && wanted.source.empty())
        return fail("cannot make ", path, ": it is no file or symlink");
      const auto status = TRY(tree_.examine(path));
      if (status && !S_ISDIR(status->st_mode) && leaving_.insert(path).second) moves_.out.push_back(path);
    }
    for (const auto& wanted : paths_) {
      if (wanted.mode != 0) TRY(plan_arrival(wanted));
    }
    TRY(plan_folders());
    if (in_the_way_.empty()) return moves_;
    return fail("other work is in the way: ", some_of({in_the_way_.begin(), in_the_way_.end()}),
                "; move it aside, and try again");
  }

  // Where the new content of `path` is made.
  [[nodiscard]] std::string staged(const std::string& path) const {
    return staged_.contains(path) ? staged_.at(path) : "";
  }

 private:
  Result<> plan_arrival(const Replacement& wanted) {
    const auto& path = wanted.path;
    auto arriving = path;
    for (const auto& folder : folders_above(path)) {
      const auto status = TRY(tree_.examine(folder));
      if (status && S_ISDIR(status->st_mode)) continue;
      if (status && !leaving_.contains(folder)) in_the_way_.insert(folder);
      arriving = folder;
      break;
    }
    if (const auto status = TRY(tree_.examine(path)); status && S_ISDIR(status->st_mode)) {
      if (!wanted.displaces_folder) TRY(note_what_stays(path));
      moves_.out.push_back(path);
    } else if (status && !leaving_.contains(path)) {
      in_the_way_.insert(path);
    }
    const auto [slot, is_new] = slots_.emplace(arriving, moves_.in.size());
    if (is_new) moves_.in.push_back(arriving);
    staged_[path] = moves_.staged(slot->second) + path.substr(arriving.size());
    return {};
  }

  Result<> plan_folders() {
    if (!exact_) {
      moves_.unwanted = moves_.folders_left();
      return {};
    }
    moves_.unwanted = exact_->unwanted_folders;
    auto access = exact_->access;
    // A folder that moves has its `..` rewritten.
    const std::set<std::string> going(moves_.out.begin(), moves_.out.end());
    auto written = moves_.folders_written();
    written.insert(going.begin(), going.end());
    for (const auto& path : written) {
      const auto status = TRY(tree_.examine(path));
      if (!status || !S_ISDIR(status->st_mode) || (status->st_mode & S_IRWXU) == S_IRWXU) continue;
      moves_.locked.push_back({path, Access::from(*status)});
      if (!going.contains(path)) access.emplace(path, Access::from(*status));
    }
    for (const auto& wanted : paths_) {
      if (S_ISDIR(wanted.mode)) access[wanted.path] = wanted.access;
    }
    for (const auto& [path, wanted] : access) moves_.final_access.push_back({path, wanted});
    return {};
  }

  Result<> note_what_stays(const std::string& folder) {
    for (const auto& name : TRY(list_folder(tree_.full(folder)))) {
      const auto path = concat(folder, '/', name);
      if (leaving_.contains(path)) continue;
      if (const auto status = TRY(tree_.examine(path)); status && S_ISDIR(status->st_mode)) {
        TRY(note_what_stays(path));
      } else {
        in_the_way_.insert(path);
      }
    }
    return {};
  }

  const Tree& tree_;
  const std::vector<Replacement>& paths_;
  const std::optional<Exactness>& exact_;
  Moves moves_;
  std::set<std::string> leaving_, in_the_way_;
  std::map<std::string, std::size_t> slots_;
  std::map<std::string, std::string> staged_;
};

// Git knows only whether a file can be run. Who may read it stays as it was: 0600 does not become 0644.
mode_t permissions_after(mode_t before, bool executable) {
  if (((before & S_IXUSR) != 0) == executable) return before & 0777;
  const mode_t plain = before & 0666;
  return executable ? plain | S_IXUSR | (plain & 0044) >> 2 : plain;
}

Result<> stage_link(const Replacements& replacements, const std::string& path, const Tree& tree,
                    const std::string& staged) {
  TRY(replacements.write_content(path, TRY(tree.create_file(staged, 0600)).get()));
  const auto target = TRY(read_file(tree.full(staged)));
  TRY(remove_tree(tree.full(staged)));
  return tree.create_link(staged, target);
}

Result<> stage_file(const Replacements& replacements, const Replacement& wanted, const Tree& tree,
                    const std::string& staged) {
  const bool executable = (wanted.mode & S_IXUSR) != 0;
  auto file = TRY(tree.create_file(staged, executable ? 0777 : 0666));
  TRY(replacements.write_content(wanted.path, file.get()));
  auto access = wanted.access;
  if (const auto old = TRY(tree.examine(wanted.path)); !access.is_known() && old && S_ISREG(old->st_mode)) {
    access = {permissions_after(old->st_mode, executable), old->st_uid, old->st_gid};
  }
  TRY(tree.set_access({staged, access}));
  // A network file system may report a full disk only now.
  if (::close(file.release()) != 0) return fail_errno("cannot write ", wanted.path);
  return {};
}

// Its owner must be able to fill it and move it. The journal takes that away afterwards, if need be.
Result<> stage_folder(const Replacement& wanted, const Tree& tree, const std::string& staged) {
  TRY(tree.create_folder(staged));
  auto access = wanted.access;
  if (access.is_known()) access.permissions |= S_IRWXU;
  TRY(tree.set_access({staged, access}));
  return {};
}

Result<> stage(const Replacements& replacements, const Replacement& wanted, const Tree& tree,
               const std::string& staged, std::set<std::string>& made) {
  if (!wanted.source.empty())
    TRY(duplicate(TRY(Tree::open(replacements.sources)), wanted.source, tree, staged, made));
  if (S_ISDIR(wanted.mode)) {
    TRY(stage_folder(wanted, tree, staged));
  } else if (wanted.source.empty()) {
    TRY(S_ISLNK(wanted.mode) ? stage_link(replacements, wanted.path, tree, staged)
                             : stage_file(replacements, wanted, tree, staged));
  }
  for (auto& path : folders_above(staged + '/')) made.insert(std::move(path));
  if (!wanted.time) return {};
  const auto place = TRY(tree.place_of(staged));
  const std::array times{*wanted.time, *wanted.time};
  // Only a file's owner may choose its time.
  if (::utimensat(place.folder.get(), place.name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) == 0 ||
      errno == EPERM)
    return {};
  return fail_errno("cannot set the time of ", wanted.path);
}

Result<> stage_and_commit(const Replacements& replacements, const Journal& journal) {
  const auto tree = TRY(Tree::open(replacements.worktree));
  Planner planner(tree, replacements);
  auto moves = TRY(planner.plan());
  moves.receipt = replacements.receipt;
  TRY(journal.begin(moves, tree));
  std::set<std::string> made{""};
  for (const auto& wanted : replacements.paths) {
    TRY(interruption::check());
    if (wanted.mode != 0) TRY(stage(replacements, wanted, tree, planner.staged(wanted.path), made));
  }
  TRY(flush(tree, made));
  if (replacements.when_staged)
    TRY(replacements.when_staged([&](const std::string& path) { return planner.staged(path); }));
  if (replacements.may_proceed) TRY(replacements.may_proceed());
  // Staging takes time, and a folder that is to go may have been given a file meanwhile.
  if (TRY(Planner(tree, replacements).plan()).out != moves.out) {
    return fail(replacements.worktree, " is being changed by something else; wait for that, and try again");
  }
  return journal.commit(moves, tree);
}

}  // namespace

Result<> replace_paths(const Replacements& replacements, const std::string& journal_folder) {
  const auto journal = TRY(Journal::lock(journal_folder));
  TRY(journal.settle());
  if (replacements.paths.empty() && !replacements.exact) return {};
  auto outcome = stage_and_commit(replacements, journal);
  const auto settled = journal.settle();
  // After a commit the change stands, and the next `recover` has another go at tidying up.
  if (!outcome && !settled) outcome.error().message += "; then " + settled.error().message;
  return outcome;
}

Result<> copy_content(const Tree& from, const std::string& path, int fd) {
  const auto put = [&](std::string_view bytes) {
    return write_all(fd, bytes) ? Result<>{} : fail_errno("cannot write ", path);
  };
  if (const auto status = TRY(from.examine(path)); status && S_ISLNK(status->st_mode))
    return put(TRY(from.link_target(path)));
  return for_each_piece(TRY(from.open_to_read(path)).get(), path, put);
}

std::string journal_for(const std::string& state_folder, const std::string& worktree) {
  return concat(state_folder, "/journals/", sha256_of(worktree));
}

Result<bool> recover(const std::string& journal) {
  if (!path_exists(journal)) return false;
  return TRY(Journal::lock(journal)).settle();
}

Result<Rescuer> Rescuer::start(const std::string& journal) {
  auto lifeline = TRY(make_pipe());
  auto ready = TRY(make_pipe());
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  if (pid == 0) {
    ::setsid();  // A kill aimed at the whole process group misses it.
    ready.write.reset();
    lifeline.write.reset();
    (void)read_all(lifeline.read.get());
    ::_exit(recover(journal) ? 0 : 1);
  }
  Rescuer rescuer{.lifeline = std::move(lifeline.write), .process = Child(pid)};
  ready.write.reset();
  TRY(read_all(ready.read.get()));
  return rescuer;
}

}  // namespace lanekeep::transfer
