#include "lane/workspace/copy/at_rest.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include "common/host/digest.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/snapshot.hpp"
#include "lane/workspace/transfer/merge.hpp"

namespace lanekeep::workspace {
namespace {

using transfer::Tree;

// Then records of "SECONDS NANOSECONDS MODE PATH", each ended by a NUL.
constexpr std::string_view kParkedVersion = "lanekeep parked 1";

std::string spare_of(const std::string& state_folder, const std::string& worktree) {
  return concat(state_folder, "/spares/", sha256_of(worktree));
}

}  // namespace

Result<> park_large_files(const evidence::Baseline& baseline, const registry::CopyFolder& copy,
                          const std::vector<evidence::Change>& changes) {
  constexpr std::uint64_t kWorthParking = std::uint64_t{4} << 20;
  if (path_exists(copy.opened())) return {};
  const auto tree = TRY(Tree::open(copy.tree()));
  auto list = concat(kParkedVersion, '\0');
  Strings paths;
  for (const auto& folder : baseline.snapshot().folders) {
    for (const auto& entry : TRY(folder.entries())) {
      if (!entry.has(evidence::Entry::kKept) || entry.status.stamp.size < kWorthParking) continue;
      auto path = path_join(folder.path, entry.name);
      const auto status = TRY(tree.examine(path));
      if (!status || !S_ISREG(status->st_mode) ||
          std::ranges::count(changes, path, &evidence::Change::path) > 0)
        continue;
      list += concat(status->st_mtim.tv_sec, ' ', status->st_mtim.tv_nsec, ' ', status->st_mode & 0777, ' ',
                     path, '\0');
      paths.push_back(std::move(path));
    }
  }
  if (paths.empty()) return {};
  TRY(write_file_atomic(copy.parked(), list));
  for (const auto& path : paths) ::unlink(tree.full(path).c_str());
  return {};
}

Result<> unpark_files(const registry::LaneFolder& lane) {
  const auto copy = lane.copy();
  const auto records = split(TRY(empty_if_absent(read_file(copy.parked()))), '\0');
  if (records.empty()) return {};
  if (records[0] != kParkedVersion)
    return fail(copy.parked(), " is damaged, or was written by a newer lanekeep; use that version");
  const auto baseline = TRY(evidence::Baseline::load(lane.baseline()));
  const auto tree = TRY(Tree::open(copy.tree()));
  for (std::string_view record : std::span(records).subspan(1)) {
    const auto number = [&] { return parse_number(evidence::take_until(record, ' ')).value_or(0); };
    const timespec time{static_cast<time_t>(number()), static_cast<long>(number())};
    const auto mode = static_cast<mode_t>(number());
    const std::string path(record), draft = copy.root + "/unparked";
    if (TRY(tree.examine(path))) continue;
    TRY(remove_tree(draft));
    const auto file = TRY(open_file(draft, O_WRONLY | O_CREAT | O_EXCL));
    TRY(baseline.write_content(path, file.get()));
    const auto place = TRY(tree.make_place(path));
    const std::array times{time, time};
    if (::fchmod(file.get(), mode) != 0 || ::futimens(file.get(), times.data()) != 0 ||
        ::renameat(AT_FDCWD, draft.c_str(), place.folder.get(), place.name.c_str()) != 0)
      return fail_errno("cannot write ", tree.full(path));
  }
  return remove_tree(copy.parked());
}

Result<> note_litter(const registry::CopyFolder& copy, const evidence::Findings& findings) {
  std::string list;
  for (const auto* changes : {&findings.changes, &findings.ignored}) {
    for (const auto& change : *changes) list += change.path + '\0';
  }
  for (const auto* folders : {&findings.unexamined, &findings.by_products}) {
    for (const auto& folder : *folders) list += folder + '\0';
  }
  return write_file(copy.litter(), list);
}

void take_spare(const std::string& state_folder, const std::string& worktree,
                const registry::CopyFolder& copy) {
  if (make_folders(copy.root)) ::rename(spare_of(state_folder, worktree).c_str(), copy.files().c_str());
}

void leave_as_spare(const std::string& state_folder, const std::string& worktree,
                    const registry::CopyFolder& copy) {
  const auto spare = spare_of(state_folder, worktree);
  const auto litter = read_file(copy.litter());
  const auto tree = Tree::open(copy.tree());
  // An editor may still have the folder open, and would write to the next lane's files.
  if (!litter || !tree || path_exists(copy.opened()) || path_exists(copy.renewed()) || path_exists(spare))
    return;
  for (auto& path : split(*litter, '\0')) {
    if (path.ends_with('/')) path.pop_back();
    // No symlink lies on the way to a path that can be examined.
    if (tree->examine(path).value_or(std::nullopt)) (void)remove_tree(tree->full(path));
  }
  if (make_folders(parent_of(spare))) ::rename(copy.files().c_str(), spare.c_str());
}

Result<> remove_spares(const std::string& state_folder, const std::string& worktree,
                       std::chrono::system_clock::time_point cutoff) {
  const auto own = spare_of(state_folder, worktree), folder = parent_of(own);
  for (const auto& name : TRY(empty_if_absent(list_folder(folder)))) {
    const auto spare = path_join(folder, name), leaving = concat(folder, "/leaving-", random_hex(6));
    struct stat status {};
    if (::stat(spare.c_str(), &status) != 0) continue;
    const bool is_old = std::chrono::system_clock::from_time_t(status.st_mtime) <= cutoff;
    // By another name, so that no lane takes it meanwhile.
    if (((is_old && (worktree.empty() || spare == own)) || name.starts_with("leaving-")) &&
        ::rename(spare.c_str(), leaving.c_str()) == 0)
      TRY(remove_tree(leaving));
  }
  return {};
}

}  // namespace lanekeep::workspace
