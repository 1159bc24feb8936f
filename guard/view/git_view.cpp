#include "guard/view/git_view.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "common/git/ref_store.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::string_view kGitWhy = "git's own data, which only the operator changes";
constexpr int kDeepestNesting = 16;

// Whatever these tables do not name is left out: hooks, other tools' files, editors' copies of the config.
constexpr std::array<std::string_view, 4> kBoundFolders{"objects", "refs", "reftable", "lfs/objects"};

// The host's git replaces these as it works, and may make them later. A stale packed-refs would lose refs.
constexpr std::array<std::string_view, 4> kExactFiles{"HEAD", "index", "packed-refs", "shallow"};

constexpr std::array<std::string_view, 8> kScrubbedFiles{
    "commondir", "gitdir", "description", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "AUTO_MERGE", "locked"};
constexpr std::array<std::string_view, 5> kScrubbedFolders{"info", "logs", "rebase-merge", "rebase-apply",
                                                           "sequencer"};

bool is_among(const auto& names, std::string_view name) { return std::ranges::count(names, name) != 0; }

Result<bool> is_plain_file(const std::string& path) {
  struct stat status {};
  return TRY(is_present(path)) && ::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

// Adds where `path` leads, if it leads anywhere.
Result<> add_real_path(Strings& paths, const std::string& path) {
  auto real = real_path(path);
  if (real) paths.push_back(std::move(*real));
  if (real || is_absence(real.error().code) || real.error().code == ELOOP) return {};
  return tl::unexpected(real.error());
}

Error unprotectable(const Error& cause) {
  return {concat(cause.message, "; a git folder could be left writable, so make that readable first"),
          cause.code};
}

// The values of `key` in any section of a config file. A wrong value can only make more read-only.
Result<Strings> values_of(const std::string& file, std::string_view key) {
  Strings values;
  if (!TRY(is_plain_file(file))) return values;
  for (const auto& line : split(TRY(read_file(file)), '\n')) {
    const auto equals = line.find('=');
    if (equals == std::string::npos || to_lower(trim(line.substr(0, equals))) != key) continue;
    auto value = std::string(trim(line.substr(equals + 1)));
    std::erase(value, '"');
    values.push_back(std::move(value));
  }
  return values;
}

class GitViewBuilder {
 public:
  GitViewBuilder(View& view, GitFiles& files) : view_(view), files_(files) {}

  Result<> add(const git::Repository& repository) {
    if (repository.git_folder != repository.common_folder) foreign_modules_ = repository.common_folder;
    TRY(add_git_folder(repository.common_folder, 0));
    TRY(add_git_folder(repository.git_folder, 0));
    return add_work_tree(repository.worktree, 0);
  }

  Result<> add_embedded(const std::string& tree) { return add_work_tree(tree, 1); }

 private:
  Result<> add_git_folder(const std::string& folder, int depth) {
    if (depth > kDeepestNesting || is_among(done_, folder)) return {};
    done_.push_back(folder);
    if (!view_.is(folder, Kind::kGitFolder)) {
      view_.put(folder, {.kind = Kind::kGitFolder, .source = folder, .why = kGitWhy});
    }
    files_.push_back({folder, Treatment::kFolder});
    for (const auto name : kExactFiles) files_.push_back({path_join(folder, name), Treatment::kExact});
    for (const auto& [name, type] : TRY(list_or_fail(folder))) {
      const auto path = path_join(folder, name);
      if (name == "config" || name == "config.worktree") {
        files_.push_back({path, in_embedded_ ? Treatment::kLoneConfig : Treatment::kConfig});
      } else if (type == DT_REG && name.starts_with("sharedindex.")) {
        files_.push_back({path, Treatment::kExact});
      } else if (type == DT_REG) {
        if (is_among(kScrubbedFiles, name) || name.ends_with("_HEAD") || name.starts_with("BISECT_")) {
          files_.push_back({path, Treatment::kScrubbed});
        }
      } else if (type == DT_DIR && is_among(kScrubbedFolders, name)) {
        add_scrubbed_folder(path);
      } else if (type == DT_DIR && name == "modules" && folder != foreign_modules_) {
        TRY(add_modules(path, depth + 1));
      }
      for (const auto bound : kBoundFolders) {
        if (bound.substr(0, bound.find('/')) == name) bind(path_join(folder, bound));
      }
    }
    add_alternates(folder + "/objects", depth);
    return in_embedded_ ? Result<>{} : add_ref_store(folder, depth);
  }

  // extensions.refStorage can name another folder for HEAD, refs and reflogs.
  Result<> add_ref_store(const std::string& git_folder, int depth) {
    const auto store = git::ref_store_of(git_folder).own;
    if (store == git_folder) return {};
    const auto route = trace(store);
    if (!route || !is_folder(route->end)) return {};
    show_links(view_, *route, kGitWhy);
    return add_git_folder(route->end, depth + 1);
  }

  void bind(const std::string& path) {
    const auto route = trace(path);
    if (!route) return;
    const auto& real = route->end;
    // Some tools share one git folder's objects and refs with another, by symlinks.
    if (real == path ||
        (!in_embedded_ && name_of(real) == name_of(path) && path_exists(parent_of(real) + "/HEAD")))
      view_.put(path, {.source = real, .why = kGitWhy});
  }

  void add_scrubbed_folder(const std::string& folder) {
    // A large repository has thousands of these, and only `merge-base --fork-point` reads them.
    if (folder.ends_with("/logs/refs/remotes")) return;
    files_.push_back({folder, Treatment::kFolder});
    for (const auto& [name, type] : list_with_types(folder)) {
      if (type == DT_DIR) add_scrubbed_folder(path_join(folder, name));
      if (type == DT_REG) files_.push_back({path_join(folder, name), Treatment::kScrubbed});
    }
  }

  // A submodule's name may hold slashes, so its git folder lies at any depth.
  Result<> add_modules(const std::string& folder, int depth) {
    for (const auto& [name, type] : TRY(empty_if_absent(list_or_fail(folder)))) {
      if (type != DT_DIR) continue;
      const auto path = path_join(folder, name);
      if (!TRY(is_plain_file(path + "/HEAD"))) {
        TRY(add_modules(path, depth));
        continue;
      }
      TRY(add_git_folder(path, depth));
      // This, unlike .gitmodules, no earlier lane can have changed.
      for (const char* config : {"/config", "/config.worktree"}) {
        for (const auto& tree : TRY(values_of(path + config, "worktree")))
          TRY(add_real_path(module_trees_, path_join(path, tree)));
      }
    }
    return {};
  }

  void add_alternates(const std::string& objects, int depth) {
    if (depth > kDeepestNesting || in_embedded_) return;
    for (const auto& line : split(read_file(objects + "/info/alternates").value_or(""), '\n')) {
      const auto route = trace(path_join(objects, line));
      if (!route || !is_folder(route->end + "/pack") || view_.entries().contains(route->end)) continue;
      show_links(view_, *route, kGitWhy);
      view_.put(route->end, {.source = route->end, .why = "objects that the repository borrows"});
      add_alternates(route->end, depth + 1);
    }
  }

  Result<> add_work_tree(const std::string& tree, int depth) {
    if (depth > kDeepestNesting || is_among(done_, tree + '/')) return {};
    done_.push_back(tree + '/');
    const auto dot_git = tree + "/.git";
    struct stat status {};
    if (::lstat(dot_git.c_str(), &status) != 0) {
      // A closed folder that the lane cannot write stays closed to it.
      if (is_absence(errno) || !view_.is(tree, Kind::kWritable)) return {};
      return fail_errno("cannot look at ", dot_git);
    }
    if (!S_ISDIR(status.st_mode)) {
      view_.put(dot_git, {.source = dot_git, .why = "names the git folder", .folder = false});
    } else if (depth > 0) {
      in_embedded_ = true;
      TRY(add_git_folder(dot_git, depth));
    }
    auto inner = std::exchange(module_trees_, {});
    for (const auto& path : TRY(values_of(tree + "/.gitmodules", "path")))
      TRY(add_real_path(inner, path_join(tree, path)));
    for (const auto& path : inner) {
      if (is_within(path, tree) && view_.shows(path)) TRY(add_work_tree(path, depth + 1));
    }
    return {};
  }

  View& view_;
  GitFiles& files_;
  std::string foreign_modules_;  // The main work tree's submodules are not a linked work tree's.
  Strings done_;
  Strings module_trees_;
  // A git folder inside a submodule may be an earlier lane's work, so nothing in it may lead out of it.
  bool in_embedded_ = false;
};

}  // namespace

Result<> show_repository(View& view, GitFiles& files, const git::Repository& repository) {
  return GitViewBuilder(view, files).add(repository).map_error(unprotectable);
}

Result<> show_embedded_repository(View& view, GitFiles& files, const std::string& folder) {
  return GitViewBuilder(view, files).add_embedded(folder).map_error(unprotectable);
}

}  // namespace lanekeep::guard
