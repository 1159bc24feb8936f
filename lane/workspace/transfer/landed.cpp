#include "lane/workspace/transfer/landed.hpp"

#include <algorithm>

#include "common/sys/absence.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/stored_result.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::transfer {
namespace {

Result<std::uint64_t> latest_landing(const std::string& folder) {
  std::uint64_t latest = 0;
  for (const auto& name : TRY(empty_if_absent(list_folder(folder))))
    latest = std::max(latest, parse_number(name).value_or(0));
  return latest;
}

// For each path of the result: the folder that holds it, or nothing.
Result<std::map<std::string, std::string>> versions_in(const std::string& result) {
  const auto overlay = TRY(load_result(result));
  std::map<std::string, std::string> versions;
  for (const auto& path : TRY(paths_of(overlay))) versions[path] = overlay.root;
  for (const auto& path : overlay.deleted) versions[path].clear();
  return versions;
}

Result<> store_versions(const Tree& draft, const std::string& name,
                        const std::map<std::string, std::string>& versions, std::set<std::string>& made) {
  TRY(make_folders(draft.full(name + "/files")));
  made.insert({name, name + "/files", name + "/index"});
  Strings deleted;
  for (const auto& [path, root] : versions) {
    if (root.empty()) {
      deleted.push_back(path);
    } else {
      TRY(duplicate(TRY(Tree::open(root)), path, draft, concat(name, "/files/", path), made));
    }
  }
  return write_result_index(draft.full(name), deleted, {});
}

}  // namespace

Result<bool> has_landed_record(const std::string& folder) { return TRY(latest_landing(folder)) > 0; }

Result<LandedPaths> load_landed(const std::string& folder) {
  LandedPaths paths;
  const auto number = TRY(latest_landing(folder));
  if (number == 0) return paths;
  const auto latest = concat(folder, '/', number);
  for (const auto& [path, root] : TRY(versions_in(latest + "/theirs"))) paths[path].theirs = root;
  for (const auto& [path, root] : TRY(versions_in(latest + "/ours"))) paths[path].ours = root;
  for (const auto& left : TRY(EndState::load(registry::LaneFolder(latest))).paths)
    paths[left.path].left = left;
  return paths;
}

Result<Receipt> draft_landed(const std::string& folder, const LandedPaths& paths) {
  Receipt receipt{folder + "/draft", concat(folder, '/', TRY(latest_landing(folder)) + 1)};
  TRY(remove_tree(receipt.from));
  TRY(make_folders(receipt.from));
  const auto draft = TRY(Tree::open(receipt.from));

  std::map<std::string, std::string> theirs, ours;
  for (const auto& [path, landed] : paths) {
    theirs[path] = landed.theirs;
    if (landed.ours) ours[path] = *landed.ours;
  }
  const registry::LaneFolder own(receipt.from);
  std::set<std::string> made{"", name_of(own.end_state())};
  TRY(store_versions(draft, "theirs", theirs, made));
  TRY(store_versions(draft, "ours", ours, made));
  TRY(written_of(paths).save(own));
  TRY(flush(draft, made));
  TRY(flush(TRY(Tree::open(parent_of(folder))), {"", name_of(folder)}));
  return receipt;
}

Result<> save_landed(const std::string& folder, const LandedPaths& paths) {
  const auto [from, to] = TRY(draft_landed(folder, paths));
  if (::rename(from.c_str(), to.c_str()) != 0) return fail_errno("cannot write ", to);
  return flush(TRY(Tree::open(folder)), {""});
}

EndState written_of(const LandedPaths& paths) {
  EndState written;
  for (const auto& [path, landed] : paths) {
    if (landed.left) written.paths.push_back(*landed.left);
  }
  return written;
}

}  // namespace lanekeep::transfer
