#include "lane/gate/attributes.hpp"

#include <algorithm>
#include <set>

#include "common/git/user_files.hpp"
#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"
#include "lane/gate/trees.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::gate {
namespace {

using AttributesByPath = std::map<std::string, Attributes>;

constexpr const char* kAttributesFile = ".gitattributes";

// Those that could bear on the content's paths, and are not among them.
std::set<std::string> other_attribute_files(const Content& content) {
  std::set<std::string> files{kAttributesFile};
  for (const auto& path : content.paths) {
    for (const auto& folder : transfer::folders_above(path)) files.insert(path_join(folder, kAttributesFile));
  }
  for (const auto& path : content.paths) files.erase(path);
  return files;
}

// Not where a file of the lane's stands in the place of its folder.
Result<bool> has_room_for(const transfer::Tree& files, const std::string& path) {
  for (const auto& folder : transfer::folders_above(path)) {
    const auto status = TRY(files.examine(folder));
    if (status && !S_ISDIR(status->st_mode)) return false;
  }
  return !TRY(files.examine(path));
}

// Git follows no symlink of this name.
Result<> copy_attribute_file(const transfer::Tree& from, const transfer::Tree& to, const std::string& path) {
  const auto status = TRY(from.examine(path));
  if (!status || !S_ISREG(status->st_mode)) return {};
  const auto source = TRY(from.open_to_read(path));
  const auto copy = TRY(to.create_file(path, 0600));
  return for_each_piece(source.get(), path,
                        [&](std::string_view piece) { return write_all(copy.get(), piece); });
}

std::string filter_of(const AttributesByPath& all, const std::string& path) {
  const auto found = all.find(path);
  return found == all.end() ? "" : filter_in(found->second);
}

std::string lost(const std::string& filter) {
  return concat(" would no longer go through git's filter ", filter, ", which may be what encrypts it");
}

}  // namespace

Result<AttributesByPath> attributes_of(const Git& git, const Strings& paths, const std::string& index,
                                       const std::string& folder) {
  const auto listed = TRY(git.output({"check-attr", "--stdin", "-z", "--all"},
                                     {.input = terminated(paths), .index = index, .tree = folder}));
  AttributesByPath found;
  std::size_t at = 0;
  const auto next = [&] {  // A value can be empty, so `split` would lose count.
    const auto end = std::min(listed.find('\0', at), listed.size());
    const auto begin = std::exchange(at, std::min(end + 1, listed.size()));
    return listed.substr(begin, end - begin);
  };
  while (at < listed.size()) {
    auto& attributes = found[next()];
    auto& value = attributes[next()];
    value = next();
  }
  return found;
}

std::string filter_in(const Attributes& attributes) {
  const auto found = attributes.find("filter");
  return found == attributes.end() || found->second == "set" || found->second == "unset" ? "" : found->second;
}

Result<> add_attribute_files(const evidence::Baseline& baseline, const Content& content) {
  return add_attribute_files(baseline.repository().worktree, content);
}

Result<> add_attribute_files(const std::string& folder, const Content& content) {
  const auto worktree = TRY(transfer::Tree::open(folder));
  const auto after = TRY(transfer::Tree::open(content.after));
  for (const auto& path : other_attribute_files(content)) {
    if (TRY(has_room_for(after, path))) TRY(copy_attribute_file(worktree, after, path));
  }
  return {};
}

Result<> add_earlier_attribute_files(const evidence::Baseline& baseline, const Content& content) {
  const auto worktree = TRY(transfer::Tree::open(baseline.repository().worktree));
  const auto before = TRY(transfer::Tree::open(content.before));
  const auto known = baseline.paths();
  for (const auto& path : other_attribute_files(content)) {
    if (!TRY(has_room_for(before, path))) continue;
    if (TRY(baseline.is_unchanged(path))) {
      TRY(copy_attribute_file(worktree, before, path));
    } else if (std::ranges::binary_search(known, path)) {
      TRY(baseline.write_content(path, TRY(before.create_file(path, 0600)).get()));
    } else if (baseline.ignores(path)) {
      return fail(path,
                  " says how git stores these files; it is ignored, so no diff shows that it has changed "
                  "since the lane began; read it, and commit by hand");
    }
  }
  return {};
}

Result<std::vector<Unfiltered>> unfiltered_files(const Git& git, const Content& content,
                                                 const std::string& parent, const std::string& tree) {
  auto global = TRY(git.path_setting("core.attributesfile"));
  if (global.empty()) global = git::user_file(current_environment(), "attributes");
  TRY(git.check_untouched(global, "git takes attributes from "));

  const auto old_index = TRY(index_of(git, parent));
  const auto new_index = TRY(index_of(git, tree));
  const auto is_attribute_file = [](const std::string& path) {
    return to_lower(name_of(path)) == kAttributesFile;
  };
  const bool rules_change = std::ranges::any_of(content.paths, is_attribute_file);
  const auto& paths = content.paths;
  const auto committed = TRY(attributes_of(git, paths, old_index));
  const auto earlier = TRY(attributes_of(git, paths, old_index, content.before));
  const auto applied = TRY(attributes_of(git, paths, new_index, content.after));
  const auto declared = TRY(attributes_of(git, paths, new_index));

  std::vector<Unfiltered> found;
  const auto files = TRY(transfer::Tree::open(content.after));
  for (const auto& path : paths) {
    const auto filter = filter_of(applied, path);
    const auto moved = content.moved_from.find(path);
    const auto& old_path = moved == content.moved_from.end() ? path : moved->second;
    const Strings expected{filter_of(committed, path), filter_of(earlier, path), filter_of(declared, path),
                           filter_of(committed, old_path), filter_of(earlier, old_path)};
    const auto other =
        std::ranges::find_if(expected, [&](const std::string& one) { return !one.empty() && one != filter; });
    if (filter.empty() && other == expected.end()) continue;
    const auto status = TRY(files.examine(path));
    if (!status || !S_ISREG(status->st_mode)) continue;
    if (other != expected.end()) {
      found.push_back({path, lost(*other)});
    } else if (!git.has_filter(filter, "clean")) {
      found.push_back(
          {path, concat(" names the filter ", filter, ", which is not set up in git's settings")});
    }
  }
  if (!rules_change) return found;

  // A rule that goes in this commit would let a later one store plain text, and nothing would show then.
  auto others = TRY(git.items({"ls-files", "-z"}, {.index = new_index}));
  std::erase_if(others, [&](const std::string& path) { return std::ranges::binary_search(paths, path); });
  const auto now = TRY(attributes_of(git, others, new_index));
  for (const auto& [path, attributes] : TRY(attributes_of(git, others, old_index))) {
    const auto filter = filter_in(attributes);
    if (!filter.empty() && filter != filter_of(now, path)) found.push_back({path, lost(filter)});
  }
  return found;
}

}  // namespace lanekeep::gate
