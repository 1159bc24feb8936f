#include "lane/gate/trees.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::gate {
namespace {

// How git converts one file.
struct Conversion {
  std::string filter;      // Empty unless the operator has set that driver up.
  std::string attributes;  // As on a line of .gitattributes.
};

std::string terminated(const Strings& paths) { return paths.empty() ? "" : join(paths, {"\0", 1}) + '\0'; }

Result<std::string> or_empty_tree(const Git& git, const std::string& id) {
  return id.empty() ? git.line({"hash-object", "-t", "tree", "--stdin"}) : id;
}

Result<std::string> index_of(const Git& git, const std::string& tree) {
  auto index = TRY(git.new_folder()) + "/index";
  TRY(git.output({"read-tree", tree.empty() ? "--empty" : tree}, {.index = index}));
  return index;
}

Result<std::map<std::string, Conversion>> conversions(const Git& git, const std::string& index,
                                                      const Strings& paths) {
  const auto listed = TRY(git.output({"check-attr", "--cached", "--stdin", "-z", "--all"},
                                     {.input = terminated(paths), .index = index}));
  std::map<std::string, Conversion> found;
  std::size_t at = 0;
  const auto next = [&] {  // A value can be empty, so `split` would lose count.
    const auto end = std::min(listed.find('\0', at), listed.size());
    const auto begin = std::exchange(at, std::min(end + 1, listed.size()));
    return listed.substr(begin, end - begin);
  };
  while (at < listed.size()) {
    auto& conversion = found[next()];
    const auto name = next();
    const auto value = next();
    if (name == "filter" && git.has_filter(value)) conversion.filter = value;
    conversion.attributes += value == "set"     ? ' ' + name
                             : value == "unset" ? " -" + name
                                                : concat(' ', name, '=', value);
  }
  return found;
}

// A filter starts in the work tree, so it is given one with nothing of a lane's in it.
Result<Call> call_for(const Git& git, const Conversion& conversion) {
  Call call{.tree = TRY(git.new_folder()), .filter = conversion.filter};
  TRY(write_file(call.tree + "/.gitattributes", concat('*', conversion.attributes, '\n')));
  return call;
}

Result<std::string> entry_alone(const Git& git, const std::string& index, const transfer::Tree& files,
                                const std::string& path, mode_t mode, const Conversion& conversion) {
  if (S_ISLNK(mode)) {
    return "120000 " +
           TRY(git.line({"hash-object", "-w", "--stdin"}, {.input = TRY(files.link_target(path))}));
  }
  const bool executable =
      git.is_on("core.filemode", true)
          ? (mode & S_IXUSR) != 0
          : TRY(git.output({"ls-files", "--stage", "--", path}, {.index = index})).starts_with("100755");
  return concat(executable ? "100755 " : "100644 ",
                TRY(git.line({"hash-object", "-w", "--path=" + path, "--", files.full(path)},
                             TRY(call_for(git, conversion)))));
}

Result<> check_out_submodule(const Git& git, const std::string& path, const std::string& commit,
                             const std::string& folder) {
  const auto inner = git::repository_at(path_join(git.repository().worktree, path));
  // A git folder anywhere else may be a lane's, with settings to match.
  if (!inner || !is_within(inner->common_folder, git.repository().common_folder)) return {};
  const auto inner_git = TRY(Git::open(*inner, git.reach(), TRY(git.new_folder())));
  return check_out(inner_git, commit, commit, path_join(folder, path));
}

}  // namespace

Result<std::string> tree_with(const Git& git, const std::string& base, const std::string& folder,
                              const Strings& paths) {
  const auto index = TRY(index_of(git, base));
  const auto files = TRY(transfer::Tree::open(folder));
  auto converted = TRY(conversions(git, index, paths));
  Strings gone, together, attribute_files, entries;
  for (const auto& path : paths) {
    const auto status = TRY(files.examine(path));
    const bool sets_attributes = to_lower(name_of(path)) == ".gitattributes";
    if (!status || S_ISDIR(status->st_mode)) {
      gone.push_back(path);
    } else if (sets_attributes || !converted[path].filter.empty()) {
      entries.push_back(
          concat(TRY(entry_alone(git, index, files, path, status->st_mode, converted[path])), '\t', path));
      if (sets_attributes) attribute_files.push_back(files.full(path));
    } else {
      together.push_back(path);
    }
  }
  // Where the folder has no .gitattributes, git takes the index's, which is still the base's.
  const auto aside = TRY(git.new_folder());
  for (std::size_t i = 0; i < attribute_files.size(); ++i) {
    if (std::rename(attribute_files[i].c_str(), concat(aside, '/', i).c_str()) != 0)
      return fail_errno("cannot move ", attribute_files[i]);
  }
  TRY(git.output({"update-index", "--add", "--replace", "-z", "--stdin"},
                 {.input = terminated(together), .index = index, .tree = folder}));
  for (std::size_t i = 0; i < attribute_files.size(); ++i) {
    if (std::rename(concat(aside, '/', i).c_str(), attribute_files[i].c_str()) != 0)
      return fail_errno("cannot move ", attribute_files[i]);
  }
  if (!gone.empty())
    TRY(git.output({"update-index", "--force-remove", "-z", "--stdin"},
                   {.input = terminated(gone), .index = index}));
  if (!entries.empty())
    TRY(git.output({"update-index", "-z", "--index-info"}, {.input = terminated(entries), .index = index}));
  return git.line({"write-tree"}, {.index = index});
}

Result<Strings> paths_between(const Git& git, const std::string& from, const std::string& to) {
  if (from == to) return Strings{};
  auto paths = TRY(git.items(
      {"diff-tree", "-r", "-z", "--name-only", TRY(or_empty_tree(git, from)), TRY(or_empty_tree(git, to))}));
  std::ranges::sort(paths);
  return paths;
}

Result<> check_out(const Git& git, const std::string& tree, const std::string& base,
                   const std::string& folder) {
  const auto index = TRY(index_of(git, tree));
  TRY(git.output({"checkout-index", "--all"}, {.index = index, .tree = folder}));
  std::map<std::string, std::string> blobs;
  Strings files;
  for (const auto& entry : TRY(git.items({"ls-files", "--stage", "-z"}, {.index = index}))) {
    const auto tab = entry.find('\t');  // MODE ID STAGE\tPATH
    const auto path = entry.substr(tab + 1);
    const auto id = split(entry.substr(0, tab), ' ').at(1);
    if (entry.starts_with("160000")) TRY(check_out_submodule(git, path, id, folder));
    if (!entry.starts_with("100")) continue;
    files.push_back(path);
    blobs[path] = id;
  }
  for (const auto& [path, conversion] : TRY(conversions(git, TRY(index_of(git, base)), files))) {
    if (conversion.filter.empty()) continue;
    auto call = TRY(call_for(git, conversion));
    call.into = path_join(folder, path);
    TRY(git.output({"cat-file", "--filters", "--path=" + path, blobs[path]}, call));
  }
  return {};
}

Result<std::string> index_changes(const Git& git, const std::string& from, const std::string& to) {
  const auto listed =
      TRY(git.items({"diff-tree", "-r", "-z", "--raw", "--no-abbrev", TRY(or_empty_tree(git, from)), to}));
  Strings entries;
  for (std::size_t i = 0; i + 1 < listed.size(); i += 2) {
    const auto fields = split(listed[i], ' ');  // :OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS
    entries.push_back(concat(fields.at(1), ' ', fields.at(3), '\t', listed[i + 1]));
  }
  return terminated(entries);
}

}  // namespace lanekeep::gate
