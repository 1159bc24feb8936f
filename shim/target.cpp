#include "shim/target.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "shim/command_tables.hpp"
#include "shim/pushes.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::size_t kLongestPointer = 8192;

// These need no repository, and then work on the current folder.
constexpr std::string_view kFolderCommands =
    "apply diff merge-file interpret-trailers mailinfo mailsplit index-pack";

// A path that cannot be resolved comes out as the root, which is never scratch.
std::string resolved(std::string_view folder, std::string_view path) {
  return resolve_path(path_join(folder, path)).value_or("/");
}

// Where a `.git` or `commondir` file points, or `otherwise`.
std::string followed(const std::string& file, std::string_view prefix, const std::string& otherwise) {
  const auto text = read_file(file, kLongestPointer).value_or("");
  if (text.empty() || !text.starts_with(prefix)) return otherwise;
  return resolved(parent_of(file),
                  text.substr(prefix.size(), text.find_last_not_of("\r\n") + 1 - prefix.size()));
}

std::string common_folder_of(const std::string& git_folder) {
  return followed(git_folder + "/commondir", "", git_folder);
}

bool is_git_folder(const std::string& folder) {
  if (!path_exists(folder + "/HEAD")) return false;
  const auto common = common_folder_of(folder);
  return is_folder(common + "/objects") && is_folder(common + "/refs");
}

// The git folder of the work tree or bare repository at `folder`, if it is one.
std::optional<std::string> git_folder_at(const std::string& folder) {
  const auto dot_git = path_join(folder, ".git");
  if (path_exists(dot_git)) {
    auto real = followed(dot_git, "gitdir: ", resolved(folder, ".git"));
    if (!is_folder(dot_git) || is_git_folder(real)) return real;
  }
  return is_git_folder(folder) ? std::optional(folder) : std::nullopt;
}

// The nearest folder at or above `start` that is a repository, or else `start`.
std::string top_of(const std::string& start) {
  for (auto here = start;; here = parent_of(here)) {
    if (git_folder_at(here)) return here;
    if (here == "/") return start;
  }
}

void add_git_folder(Target& target, const std::string& path) {
  const auto git_folder = followed(path, "gitdir: ", path);
  if (target.repository.empty()) target.repository = git_folder;
  target.paths.insert(target.paths.end(), {git_folder, common_folder_of(git_folder)});
}

void add_redirections(Target& target, const Invocation& call, const std::string& folder) {
  for (const auto* name : {"GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"}) {
    if (const auto path = variable(call.environment, name); !path.empty())
      target.paths.push_back(resolved(folder, path));
  }
}

// Another repository, named by a path as git accepts one: with or without its `.git`.
void add_named_repository(Target& target, const std::string& path) {
  auto git_folder = git_folder_at(path);
  if (!git_folder) git_folder = git_folder_at(resolved("", path + ".git"));
  add_git_folder(target, git_folder.value_or(path));
}

// The path that a URL names, unless it leads over a network or through a helper.
std::optional<std::string> local_path(const Invocation& call, std::string_view url) {
  if (url.starts_with("file://")) {
    // Git ignores the host, and decodes escapes.
    if (contains(url, "%")) return std::nullopt;
    url.remove_prefix(std::min(url.find('/', 7), url.size()));
  } else if (url.find(':') < url.find('/')) {
    return std::nullopt;
  }
  if (url.starts_with("~/")) return resolved(variable(call.environment, "HOME"), url.substr(2));
  const auto folder = resolved("", call.folder);
  return resolved(call.git_dir.empty() ? top_of(folder) : folder, url);
}

// The folder that `git clone` makes when it is given none.
std::string folder_for_clone(std::string_view url, bool bare) {
  for (const std::string_view ending : {"/", "/.git", "/", ".git", ".bundle"}) {
    if (url.ends_with(ending)) url.remove_suffix(ending.size());
  }
  url.remove_prefix(url.find_last_of("/:") + 1);
  return url.empty() || url == "." || url == ".." ? "(new)" : concat(url, bare ? ".git" : "");
}

Target creation_target(const Invocation& call, const std::string& folder) {
  const bool cloning = call.subcommand() == "clone";
  const auto parsed = parse_options(cloning ? syntax::kClone : syntax::kInit, call.arguments());
  const auto& operands = parsed.operands;
  const bool bare = call.bare || parsed.surely("bare mirror naked") != nullptr;
  const std::string first = operands.empty() ? "" : operands[0];
  const auto destination =
      resolved(folder, cloning ? (operands.size() > 1 ? operands[1] : folder_for_clone(first, bare)) : first);
  Target target;
  const bool named = !cloning && !call.git_dir.empty() && !(bare && !operands.empty());
  add_git_folder(target, resolved(destination, named ? call.git_dir : bare ? "" : ".git"));
  if (const auto apart = parsed.value("separate-git-dir"); !apart.empty())
    add_git_folder(target, resolved(folder, apart));
  if (!cloning) add_redirections(target, call, destination);
  return target;
}

// The file that `git config` would change, unless that is the repository's.
std::optional<std::string> config_file(const Invocation& call, const std::string& folder) {
  const bool modern = !call.arguments().empty() && among(kConfigChanges, call.arguments()[0]);
  const auto parsed = parse_options(modern ? syntax::kConfigLocation : syntax::kConfig,
                                    call.arguments().subspan(modern ? 1 : 0));
  const auto named = [&](std::string_view name, const std::string& otherwise) {
    return resolved(folder, call.environment.contains(name) ? variable(call.environment, name) : otherwise);
  };
  if (parsed.possibly("local worktree") != nullptr) return std::nullopt;
  if (const auto* file = parsed.surely("file")) return resolved(folder, file->value);
  if (parsed.surely("system") != nullptr) return named("GIT_CONFIG_SYSTEM", "/etc/gitconfig");
  if (parsed.surely("global") != nullptr) {
    return named("GIT_CONFIG_GLOBAL", variable(call.environment, "HOME") + "/.gitconfig");
  }
  if (call.environment.contains("GIT_CONFIG")) return named("GIT_CONFIG", "");
  return std::nullopt;
}

// ls-remote and the servers are aimed at the repository that they name, wherever they are run.
std::optional<Target> named_target(const Invocation& call, const std::string& folder) {
  const auto name = call.subcommand();
  if (!among("ls-remote upload-pack upload-archive receive-pack", name)) return std::nullopt;
  const auto operands = parse_options(syntax::kLsRemote, call.arguments()).operands;
  if (operands.empty()) return std::nullopt;
  Target target;
  if (name != "ls-remote") {
    add_named_repository(target, resolved(folder, operands[0]));
  } else if (const auto path = local_path(call, operands[0]); path && path_exists(*path)) {
    add_named_repository(target, *path);
  } else if (path) {
    return std::nullopt;  // A remote's name.
  }
  return target;
}

}  // namespace

Target repository_of(const Invocation& call) {
  const auto folder = resolved("", call.folder);
  const auto top = call.git_dir.empty() ? top_of(folder) : folder;
  Target target;
  if (!call.git_dir.empty()) {
    add_git_folder(target, resolved(folder, call.git_dir));
  } else if (const auto found = git_folder_at(top)) {
    add_git_folder(target, *found);
  }
  if (!target.paths.empty()) add_redirections(target, call, top);
  return target;
}

Target target_of(const Invocation& call, Lookups& lookups) {
  const auto name = call.subcommand();
  const auto folder = resolved("", call.folder);
  if (among("init init-db clone", name)) return creation_target(call, folder);
  auto target = repository_of(call);
  if (auto named = named_target(call, folder)) {
    if (!named->paths.empty()) return *named;
    target.lists_remote = true;
  }
  if (const auto file = name == "config" ? config_file(call, folder) : std::nullopt)
    return {.paths = {*file}};
  if (target.paths.empty() && among(kFolderCommands, name)) target.paths = {folder};

  target.sends = is_sender(call);
  const auto urls = push_urls(call, lookups);
  target.pushes = target.sends || !urls.empty();
  for (const auto& url : urls) {
    const auto path = local_path(call, url);
    if (path && !target.paths.empty()) add_named_repository(target, *path);
    target.sends |= !path;
  }
  return target;
}

}  // namespace lanekeep::shim
