#include "evidence/git/trees.hpp"

#include <array>
#include <charconv>
#include <map>

namespace lanekeep::evidence {
namespace {

using TreeIds = std::map<std::string_view, std::string>;  // By folder and slash; the root is "".

TreeIds tree_ids(const Index& index, HashKind hash) {
  TreeIds ids;
  std::vector<std::pair<std::string_view, std::string>> open(1);  // Folders, and their trees so far.
  const auto add = [&](std::uint32_t mode, std::string_view path, std::string_view id) {
    std::array<char, 12> octal;
    auto& [folder, tree] = open.back();
    tree.append(octal.data(), std::to_chars(octal.begin(), octal.end(), mode, 8).ptr);
    tree +=
        concat(' ', path.substr(folder.size(), path.size() - folder.size() - (path.ends_with('/') ? 1 : 0)),
               '\0', id);
  };
  const auto close = [&] {
    const auto folder = open.back().first;
    const auto& id = ids[folder] = object_id(hash, "tree", open.back().second);
    open.pop_back();
    if (!open.empty()) add(kTreeMode, folder, id);
  };
  for (const auto& entry : index.entries) {
    if (entry.intent_to_add()) continue;
    while (!entry.path.starts_with(open.back().first)) close();
    for (auto slash = entry.path.find('/', open.back().first.size()); slash < entry.path.size() - 1;
         slash = entry.path.find('/', slash + 1)) {
      open.emplace_back(entry.path.substr(0, slash + 1), "");
    }
    add(entry.mode(), entry.path, entry.id());
    if (entry.mode() == kTreeMode) ids[entry.path] = entry.id();
  }
  while (!open.empty()) close();
  return ids;
}

}  // namespace

std::string root_tree_id(const Index& index, HashKind hash) { return tree_ids(index, hash).at(""); }

// Top down, each folder is "NAME\0ENTRIES SUBFOLDERS\n" and then, unless ENTRIES is negative, its id.
bool cached_trees_are_true(const Index& index, HashKind hash) {
  const auto ids = tree_ids(index, hash);
  std::string folder;
  std::vector<std::pair<std::size_t, std::uint64_t>> above;  // Lengths of `folder`, and subfolders to come.
  for (auto rest = index.cached_trees; !rest.empty();) {
    const auto name = take_until(rest, '\0');
    const bool has_id = !take_until(rest, ' ').starts_with('-');
    const auto subfolders = parse_number(take_until(rest, '\n'));
    if (!subfolders) return false;
    while (!above.empty() && above.back().second == 0) above.pop_back();
    folder.resize(above.empty() ? 0 : above.back().first);
    if (!above.empty()) {
      --above.back().second;
      folder.append(name).append("/");
    }
    above.emplace_back(folder.size(), *subfolders);
    if (!has_id) continue;
    const auto found = ids.find(folder);
    if (found == ids.end() || !rest.starts_with(found->second)) return false;
    rest.remove_prefix(id_length(hash));
  }
  return true;
}

}  // namespace lanekeep::evidence
