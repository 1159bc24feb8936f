#include "lane/workspace/transfer/stored_result.hpp"

#include <fcntl.h>

#include <limits>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {
namespace {

// The index is the version, then records, each ended by a NUL.
constexpr std::string_view kStoredVersion = "lanekeep stored result 1";
constexpr char kDeletedRecord = 'd', kWithheldRecord = 'h';

Result<Strings> stored_records(const std::string& folder, char kind) {
  const auto records =
      split(TRY(read_file(folder + "/index", std::numeric_limits<std::size_t>::max())), '\0');
  if (records.empty() || records[0] != kStoredVersion) {
    return fail("the result in ", folder, " is damaged, or was stored by a newer lanekeep; use that version");
  }
  Strings paths;
  for (const auto& record : records) {
    if (record[0] == kind) paths.push_back(record.substr(1));
  }
  return paths;
}

Result<std::set<std::string>> files_of(const evidence::Overlay& overlay,
                                       const std::set<std::string>& except = {}) {
  std::set<std::string> paths;
  TRY(TRY(Tree::open(overlay.root)).visit_below("", [&](const std::string& path, const struct stat& status) {
    if (!S_ISDIR(status.st_mode) && !except.contains(path)) paths.insert(path);
    return true;
  }));
  return paths;
}

// A file of the baseline cannot come back where the rest of the result has a folder, nor below a file.
Result<> check_room_for(const std::string& restored, const std::set<std::string>& kept) {
  auto in_the_way = folders_above(restored);
  if (const auto next = kept.lower_bound(restored + '/'); next != kept.end() && is_within(*next, restored)) {
    in_the_way.push_back(*next);
  }
  for (const auto& path : in_the_way) {
    if (kept.contains(path)) return fail("other work is in the way of ", restored, ": ", path);
  }
  return {};
}

}  // namespace

Result<> write_result_index(const std::string& folder, const Strings& deleted, const Strings& withheld) {
  auto text = concat(kStoredVersion, '\0');
  for (const auto& path : deleted) text += concat(kDeletedRecord, path, '\0');
  for (const auto& path : withheld) text += concat(kWithheldRecord, path, '\0');
  return write_file(folder + "/index", text);
}

Result<evidence::Overlay> load_result(const std::string& folder) {
  return evidence::Overlay{.root = folder + "/files", .deleted = TRY(stored_records(folder, kDeletedRecord))};
}

Result<Strings> withheld_paths(const std::string& folder) { return stored_records(folder, kWithheldRecord); }

Result<std::set<std::string>> paths_of(const evidence::Overlay& overlay) {
  auto paths = TRY(files_of(overlay));
  paths.insert(overlay.deleted.begin(), overlay.deleted.end());
  return paths;
}

Result<> check_can_drop(const std::string& folder, const std::set<std::string>& paths) {
  const auto overlay = TRY(load_result(folder));
  const auto kept = TRY(files_of(overlay, paths));
  for (const auto& path : overlay.deleted) {
    if (paths.contains(path)) TRY(check_room_for(path, kept));
  }
  return {};
}

Result<> drop_from_result(const std::string& folder, const std::set<std::string>& paths) {
  TRY(check_can_drop(folder, paths));
  const auto overlay = TRY(load_result(folder));
  const auto kept = TRY(files_of(overlay, paths));
  auto deleted = overlay.deleted;
  std::erase_if(deleted, [&](const std::string& path) { return paths.contains(path); });

  const auto draft = TRY(TempFolder::make(folder + ".draft-"));
  const auto files = draft.path() + "/files";
  TRY(make_folders(files));
  for (const auto& path : kept) {
    const auto from = path_join(overlay.root, path), to = path_join(files, path);
    TRY(make_folders(parent_of(to)));
    if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) != 0) return fail_errno("cannot make ", to);
  }
  TRY(write_result_index(draft.path(), deleted, TRY(withheld_paths(folder))));
  std::set<std::string> made{"", "index", "files"};
  for (const auto& path : kept) {
    for (auto& part : folders_above(concat("files/", path, '/'))) made.insert(std::move(part));
  }
  TRY(flush(TRY(Tree::open(draft.path())), made));
  TRY(swap_in(draft.path(), folder));
  return flush(TRY(Tree::open(parent_of(folder))), {""});
}

}  // namespace lanekeep::transfer
