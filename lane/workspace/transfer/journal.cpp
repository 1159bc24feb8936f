#include "lane/workspace/transfer/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <limits>
#include <set>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/system.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::transfer {
namespace {

// `plan` is the version, the work tree, the staging folder and the moves, each ended by a NUL.
// Version 1 has only the first two kinds of record, and version 2 has no receipt.
constexpr std::array<std::string_view, 3> kJournalVersions{"lanekeep journal 1", "lanekeep journal 2",
                                                           "lanekeep journal 3"};
constexpr char kOutRecord = '-', kInRecord = '+', kLockedRecord = 'l', kUnwantedRecord = 'u',
               kFinalRecord = 'f', kReceiptFromRecord = '<', kReceiptToRecord = '>';
constexpr std::size_t kAnySize = std::numeric_limits<std::size_t>::max();

Result<Moves> read_moves(const std::string& path) {
  const auto records = split(TRY(read_file(path, kAnySize)), '\0');
  if (records.size() < 3 || std::ranges::count(kJournalVersions, records[0]) == 0 || path_fault(records[2])) {
    return fail(path, " is damaged, or was written by a newer lanekeep; use that version");
  }
  Moves moves{.worktree = records[1], .stage = records[2]};
  for (auto record = records.begin() + 3; record != records.end(); ++record) {
    const auto text = record->substr(1);
    if (record->front() == kOutRecord) moves.out.push_back(text);
    if (record->front() == kInRecord) moves.in.push_back(text);
    if (record->front() == kLockedRecord) moves.locked.push_back(PathAccess::from(text));
    if (record->front() == kUnwantedRecord) moves.unwanted.insert(text);
    if (record->front() == kFinalRecord) moves.final_access.push_back(PathAccess::from(text));
    if (record->front() == kReceiptFromRecord) moves.receipt.from = text;
    if (record->front() == kReceiptToRecord) moves.receipt.to = text;
  }
  if (records[0] == kJournalVersions.front()) moves.unwanted = moves.folders_left();
  return moves;
}

// Never over something that is there.
Result<> move_path(const Tree& tree, const std::string& from, const std::string& to) {
  const auto source = TRY(tree.place_of(from));
  const auto target = TRY(tree.place_of(to));
  const int old_folder = source.folder.get(), new_folder = target.folder.get();
  if (rename_no_replace(old_folder, source.name.c_str(), new_folder, target.name.c_str()) == 0) return {};
  if (errno != ENOTSUP) return fail_errno("cannot move ", from, " to ", to);
  if (TRY(tree.examine(to))) return fail("cannot move ", from, " to ", to, ", which exists");
  if (::renameat(old_folder, source.name.c_str(), new_folder, target.name.c_str()) == 0) return {};
  return fail_errno("cannot move ", from, " to ", to);
}

// Survives a rename, and no edit: so it tells what we put in place from what someone has worked on since.
Result<std::string> fingerprint(const Tree& tree, const std::string& path) {
  const auto status = TRY(tree.examine(path));
  if (!status) return "absent";
  auto text = concat(status->st_ino, ' ', status->st_mode);
  if (S_ISDIR(status->st_mode)) {
    for (const auto& name : TRY(list_folder(tree.full(path)))) {
      text += concat('/', name, '/', TRY(fingerprint(tree, concat(path, '/', name))));
    }
  } else {
    text += concat(' ', status->st_size, ' ', status->st_mtim.tv_sec, ' ', status->st_mtim.tv_nsec);
  }
  return concat(std::hash<std::string>{}(text));
}

// Each step looks at the disk to see whether it is needed, so this may itself be cut short and run again.
Result<> take_back(const Moves& moves, const Tree& tree, const Strings& fingerprints) {
  if (fingerprints.size() != moves.in.size()) return fail("the journal for ", moves.worktree, " is damaged");
  for (auto i = moves.in.size(); i-- > 0;) {
    if (TRY(fingerprint(tree, moves.in[i])) == fingerprints[i])
      TRY(move_path(tree, moves.in[i], moves.staged(i)));
  }
  Strings occupied;
  for (auto i = moves.out.size(); i-- > 0;) {
    if (!TRY(tree.examine(moves.parked(i)))) continue;
    if (TRY(tree.examine(moves.out[i]))) {
      occupied.push_back(moves.out[i]);
    } else {
      TRY(move_path(tree, moves.parked(i), moves.out[i]));
    }
  }
  if (occupied.empty()) return {};
  return fail("a change to ", moves.worktree, " was cut short, and there is newer work at ",
              some_of(occupied),
              "; move that aside and try again, and what was there before is put back from ", moves.stage);
}

Result<> flush_renames(const Moves& moves, const Tree& tree) {
  auto folders = moves.folders_written();
  folders.insert(moves.stage);
  return flush(tree, folders);
}

// The deepest first, since a folder's access can close the way to what is in it.
Result<> set_all(const std::vector<PathAccess>& wanted, const Moves& moves, const Tree& tree) {
  auto changed = moves.folders_written();
  for (auto next = wanted.rbegin(); next != wanted.rend(); ++next) {
    TRY(tree.set_access(*next));
    changed.insert(next->path);
  }
  return flush(tree, changed);
}

// One that is in use, gone or not ours stays. A fault of the disk is for the next `settle` to try again.
Result<> remove_unwanted_folders(const Moves& moves, const Tree& tree) {
  for (auto folder = moves.unwanted.rbegin(); folder != moves.unwanted.rend(); ++folder) {
    const auto place = tree.place_of(*folder);
    if (place && ::unlinkat(place->folder.get(), place->name.c_str(), AT_REMOVEDIR) != 0 &&
        is_disk_fault(errno))
      return fail_errno("cannot remove ", tree.full(*folder));
  }
  return {};
}

// It may have been issued already, or its lane discarded.
Result<> issue(const Receipt& receipt) {
  if (receipt.from.empty()) return {};
  if (::rename(receipt.from.c_str(), receipt.to.c_str()) != 0 && errno != ENOENT)
    return fail_errno("cannot write ", receipt.to);
  return path_exists(receipt.to) ? flush(TRY(Tree::open(parent_of(receipt.to))), {""}) : Result<>{};
}

}  // namespace

std::set<std::string> Moves::folders_left() const {
  std::set<std::string> folders;
  for (const auto& path : out) {
    for (auto& folder : folders_above(path)) folders.insert(std::move(folder));
  }
  return folders;
}

std::set<std::string> Moves::folders_written() const {
  std::set<std::string> folders{""};
  const auto add = [&](const auto& paths) {
    for (const auto& path : paths) {
      if (const auto slash = path.rfind('/'); slash != std::string::npos)
        folders.insert(path.substr(0, slash));
    }
  };
  add(out);
  add(in);
  add(unwanted);
  return folders;
}

Result<> Journal::flush_markers() const { return flush(TRY(Tree::open(folder_)), {""}); }

Result<> Journal::rename_marker(const std::string& from, const std::string& to) const {
  if (::rename(file(from).c_str(), file(to).c_str()) != 0) return fail_errno("cannot write ", file(to));
  return flush_markers();
}

Result<> Journal::put(const std::string& name, std::string_view text) const {
  TRY(write_file(file("draft"), text));
  TRY(flush(TRY(Tree::open(folder_)), {"draft"}));
  return rename_marker("draft", name);
}

Result<Journal> Journal::lock(const std::string& folder) {
  TRY(make_folders(folder));
  auto fd = TRY(open_file(folder, O_RDONLY | O_DIRECTORY));
  if (::flock(fd.get(), LOCK_EX) != 0) return fail_errno("cannot lock ", folder);
  return Journal(folder, std::move(fd));
}

Result<> Journal::begin(const Moves& moves, const Tree& tree) const {
  auto text = concat(kJournalVersions.back(), '\0', moves.worktree, '\0', moves.stage, '\0');
  for (const auto& path : moves.out) text += concat(kOutRecord, path, '\0');
  for (const auto& path : moves.in) text += concat(kInRecord, path, '\0');
  for (const auto& folder : moves.locked) text += concat(kLockedRecord, folder.text(), '\0');
  for (const auto& path : moves.unwanted) text += concat(kUnwantedRecord, path, '\0');
  for (const auto& wanted : moves.final_access) text += concat(kFinalRecord, wanted.text(), '\0');
  text += concat(kReceiptFromRecord, moves.receipt.from, '\0', kReceiptToRecord, moves.receipt.to, '\0');
  TRY(put("plan", text));
  for (auto folder : moves.locked) {
    folder.access.permissions |= S_IRWXU;
    TRY(tree.set_access(folder));
  }
  const auto stage = tree.full(moves.stage);
  if (::mkdir(stage.c_str(), 0700) != 0) return fail_errno("cannot make ", stage);
  // A `git add -A` at the wrong moment must not take it in.
  return write_file(stage + "/.gitignore", "*\n");
}

Result<> Journal::commit(const Moves& moves, const Tree& tree) const {
  std::string fingerprints;
  for (std::size_t i = 0; i < moves.in.size(); ++i)
    fingerprints += TRY(fingerprint(tree, moves.staged(i))) + '\n';
  TRY(put("moving", fingerprints));
  for (std::size_t i = 0; i < moves.out.size(); ++i) TRY(move_path(tree, moves.out[i], moves.parked(i)));
  for (std::size_t i = 0; i < moves.in.size(); ++i) TRY(move_path(tree, moves.staged(i), moves.in[i]));
  TRY(flush_renames(moves, tree));
  // From here on the change stands, so nothing more may fail. `settle` flushes this before it relies on it.
  if (::rename(file("moving").c_str(), file("done").c_str()) != 0)
    return fail_errno("cannot write ", file("done"));
  return {};
}

Result<bool> Journal::settle() const {
  const bool begun = path_exists(file("plan"));
  if (begun) {
    const auto moves = TRY(read_moves(file("plan")));
    if (path_exists(file("done"))) {
      TRY(flush_markers());
      TRY(issue(moves.receipt));
    }
    if (path_exists(moves.worktree)) TRY(settle_tree(moves, TRY(Tree::open(moves.worktree))));
    // The plan goes first: without `done` it would be taken for one that was cut short.
    TRY(remove_tree(file("plan")));
    TRY(flush_markers());
  }
  for (const auto* name : {"moving", "done", "draft"}) TRY(remove_tree(file(name)));
  return begun;
}

Result<> Journal::settle_tree(const Moves& moves, const Tree& tree) const {
  if (path_exists(file("moving"))) {
    TRY(take_back(moves, tree, split(TRY(read_file(file("moving"), kAnySize)), '\n')));
    TRY(flush_renames(moves, tree));
    TRY(remove_tree(file("moving")));
    TRY(flush_markers());
  }
  TRY(remove_tree(tree.full(moves.stage)));
  if (!path_exists(file("done"))) return set_all(moves.locked, moves, tree);
  TRY(remove_unwanted_folders(moves, tree));
  return set_all(moves.final_access, moves, tree);
}

}  // namespace lanekeep::transfer
