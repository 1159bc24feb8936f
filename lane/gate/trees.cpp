#include "lane/gate/trees.hpp"

#include <algorithm>
#include <map>

#include <functional>
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/gate/attributes.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::gate {
namespace {

Result<std::string> or_empty_tree(const Git& git, const std::string& id) {
  return id.empty() ? git.line({"hash-object", "-t", "tree", "--stdin"}) : id;
}

// A filter starts in the work tree, so it is given one with nothing of a lane's in it.
Result<Call> call_for(const Git& git, const Attributes& attributes) {
  Call call{.tree = TRY(git.new_folder()), .filter = filter_in(attributes)};
  std::string rule = "* !text !crlf !eol !ident !working-tree-encoding";
  for (const auto& [name, value] : attributes)
    rule += value == "set" ? ' ' + name : value == "unset" ? " -" + name : concat(' ', name, '=', value);
  TRY(write_file(call.tree + "/.gitattributes", rule + '\n'));
  return call;
}

// Whether git is left to guess if the file is text.
bool guesses_line_ends(const Git& git, const Attributes& attributes) {
  for (const auto* name : {"text", "crlf"}) {
    if (const auto found = attributes.find(name); found != attributes.end()) return found->second == "auto";
  }
  return !attributes.contains("eol") &&
         (git.setting("core.autocrlf") == "input" || git.is_on("core.autocrlf", false));
}

// The entry that `git add` would make, for `update-index --index-info`. `hash-object` does not look at the
// index, so the three things that `git add` learns from there are asked here.
Result<std::string> filtered_entry(const Git& git, const Call& adding, const std::string& path, mode_t mode,
                                   Attributes attributes) {
  const auto listed = [&](const char* what) {
    return git.output({"ls-files", what, "--", path}, {.index = adding.index});
  };
  if (guesses_line_ends(git, attributes)) {
    const auto ends = TRY(listed("--eol"));
    if (ends.starts_with("i/crlf") || ends.starts_with("i/mixed")) attributes["text"] = "unset";
  }
  const bool trusts_mode = git.is_on("core.filemode", true);
  const bool has_symlinks = git.is_on("core.symlinks", true);
  const auto old = trusts_mode && has_symlinks ? "" : TRY(listed("--stage"));
  const bool executable = trusts_mode ? (mode & S_IXUSR) != 0 : old.starts_with("100755");
  auto call = TRY(call_for(git, attributes));
  call.settings = adding.settings;
  return concat(
      !has_symlinks && old.starts_with("120000") ? "120000 "
      : executable                               ? "100755 "
                                                 : "100644 ",
      TRY(git.line({"hash-object", "-w", "--path=" + path, "--", path_join(adding.tree, path)}, call)), '\t',
      path);
}

Result<> check_out_submodule(const Git& git, const std::string& path, const std::string& commit,
                             const std::string& folder) {
  const auto inner = git::repository_at(path_join(git.repository().worktree, path));
  // A git folder anywhere else may be a lane's, with settings to match.
  if (!inner || !is_within(inner->common_folder, git.repository().common_folder)) return {};
  const auto inner_git = TRY(Git::open(*inner, git.reach(), TRY(git.new_folder())));
  return check_out(inner_git, commit, path_join(folder, path));
}

}  // namespace

std::string terminated(const Strings& paths) { return paths.empty() ? "" : join(paths, {"\0", 1}) + '\0'; }

Result<std::string> index_of(const Git& git, const std::string& tree) {
  auto index = TRY(git.new_folder()) + "/index";
  TRY(git.output({"read-tree", tree.empty() ? "--empty" : tree}, {.index = index}));
  return index;
}

Result<std::string> tree_with(const Git& git, const std::string& base, const std::string& folder,
                              const Strings& paths, const Strings& settings) {
  const Call adding{.index = TRY(index_of(git, base)), .tree = folder, .settings = settings};
  const auto update = [&](const Strings& arguments, const Strings& items) -> Result<> {
    auto call = adding;
    call.input = terminated(items);
    if (!items.empty()) TRY(git.output(arguments, call));
    return {};
  };
  const auto files = TRY(transfer::Tree::open(folder));
  Strings gone, present, unfiltered, entries;
  std::map<std::string, mode_t> modes;
  for (const auto& path : paths) {
    const auto status = TRY(files.examine(path));
    (!status || S_ISDIR(status->st_mode) ? gone : present).push_back(path);
    if (status) modes[path] = status->st_mode;
  }
  // First, or git would take a deleted .gitattributes from the index.
  TRY(update({"update-index", "--force-remove", "-z", "--stdin"}, gone));
  auto attributes = TRY(attributes_of(git, present, adding.index, folder));
  for (const auto& path : present) {
    if (S_ISREG(modes[path]) && git.has_filter(filter_in(attributes[path]), "clean")) {
      entries.push_back(TRY(filtered_entry(git, adding, path, modes[path], attributes[path])));
    } else {
      unfiltered.push_back(path);
    }
  }
  TRY(update({"update-index", "--add", "--replace", "-z", "--stdin"}, unfiltered));
  TRY(update({"update-index", "-z", "--index-info"}, entries));
  return git.line({"write-tree"}, {.index = adding.index});
}

Result<Strings> paths_between(const Git& git, const std::string& from, const std::string& to) {
  if (from == to) return Strings{};
  auto paths = TRY(git.items(
      {"diff-tree", "-r", "-z", "--name-only", TRY(or_empty_tree(git, from)), TRY(or_empty_tree(git, to))}));
  std::ranges::sort(paths);
  return paths;
}

Result<Strings> new_but_ignored(const Git& git, const std::string& parent, const std::string& tree,
                                const Strings& paths) {
  const auto has_rules = [](const std::string& path) { return name_of(path) == ".gitignore"; };
  if (std::ranges::none_of(paths, has_rules)) return Strings{};
  Call call{.index = TRY(index_of(git, tree)), .tree = TRY(git.new_folder())};
  auto rules = TRY(git.items({"ls-files", "-z"}, call));
  std::erase_if(rules, std::not_fn(has_rules));
  call.input = terminated(rules);
  TRY(git.output({"checkout-index", "-z", "--stdin"}, call));
  call.input.clear();
  auto ignored =
      TRY(git.items({"ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore"}, call));
  const auto old = TRY(git.items({"ls-files", "-z"}, {.index = TRY(index_of(git, parent))}));
  std::erase_if(ignored, [&](const std::string& path) { return std::ranges::binary_search(old, path); });
  return ignored;
}

Result<> check_out(const Git& git, const std::string& tree, const std::string& folder) {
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
  for (const auto& [path, attributes] : TRY(attributes_of(git, files, index))) {
    if (!git.has_filter(filter_in(attributes), "smudge")) continue;
    auto call = TRY(call_for(git, attributes));
    call.into = path_join(folder, path);
    TRY(git.output({"cat-file", "--filters", "--path=" + path, blobs[path]}, call));
  }
  return {};
}

Result<std::string> tree_mixed(const Git& git, const std::string& base, const std::string& other,
                               const Strings& paths) {
  auto entries = split(TRY(index_changes(git, base, other)), '\0');
  std::erase_if(entries, [&](const std::string& entry) {
    return !std::ranges::binary_search(paths, entry.substr(entry.find('\t') + 1));
  });
  const auto index = TRY(index_of(git, base));
  TRY(git.output({"update-index", "-z", "--index-info"}, {.input = terminated(entries), .index = index}));
  return git.line({"write-tree"}, {.index = index});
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
