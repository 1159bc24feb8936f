#include "evidence/git/state.hpp"

#include <unistd.h>

#include <array>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::evidence {
namespace {

enum class Home { kOwn, kShared };

struct Watched {
  Home home;
  std::string_view name;  // "x/" is all below x.
  std::string_view what;
};

// What steers later git commands. Objects are not here: until a ref or the index names one it does nothing.
constexpr auto kWatched = std::to_array<Watched>({
    {Home::kShared, "config", "config"},
    {Home::kOwn, "config.worktree", "config"},
    {Home::kShared, "remotes/", "config"},
    {Home::kShared, "branches/", "config"},
    {Home::kShared, "hooks/", "hooks"},
    {Home::kShared, "info/", "info/"},
    {Home::kOwn, "info/", "info/"},
    {Home::kShared, "objects/info/alternates", "alternates"},
    {Home::kShared, "objects/info/http-alternates", "alternates"},
    {Home::kShared, "shallow", "shallow"},
    {Home::kOwn, "commondir", ".git pointer"},
    {Home::kOwn, "gitdir", ".git pointer"},
    {Home::kOwn, "ORIG_HEAD", "ORIG_HEAD"},
    {Home::kOwn, "MERGE_HEAD", "a merge"},
    {Home::kOwn, "rebase-merge/", "a rebase"},
    {Home::kOwn, "rebase-apply/", "a rebase"},
    {Home::kOwn, "CHERRY_PICK_HEAD", "a cherry-pick"},
    {Home::kOwn, "REVERT_HEAD", "a revert"},
    {Home::kOwn, "sequencer/", "a series of picks"},
    {Home::kOwn, "BISECT_START", "a bisection"},
});

constexpr const char* kDotGitKey = ".git pointer\t.git";

// Follows a symlink, as git will. Empty where there is nothing.
std::string fingerprint(const std::string& path) {
  struct stat link {};
  if (::lstat(path.c_str(), &link) != 0) return is_absence(errno) ? "" : "unreachable";
  const auto target = S_ISLNK(link.st_mode) ? read_link(path).value_or("") : "";
  const auto file = MappedFile::open(path);
  if (!file)
    return concat(target, '\0', link.st_mode, ' ', target.empty() ? Status::from(link).stamp.ctime : 0);
  const auto status = Status::from(file->status());
  const bool huge = status.stamp.size > std::size_t{64} << 20;
  return concat(target, '\0', git_mode(status.type),
                huge ? concat(status.stamp.ctime) : raw_sha256(file->bytes()));
}

class Watcher {
 public:
  explicit Watcher(Table& files) : files_(files) {}

  Result<> add(std::string_view what, const std::string& name, const std::string& path) {
    if (!name.ends_with('/')) {
      if (auto print = fingerprint(path); !print.empty()) files_[concat(what, '\t', name)] = std::move(print);
      if (struct stat status{};
          ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 1)
        files_[concat(kHardLinked, '\t', name)] = "yes";
      return {};
    }
    if (const auto target = read_link(path.substr(0, path.size() - 1)))
      files_[concat(what, '\t', name)] = *target;
    if (!path_exists(path)) return {};
    if (what.starts_with("a ")) files_[concat(what, '\t', name)] = "present";
    return for_files_below(path, [&](const std::string& below, const std::string& full) -> Result<> {
      // Any repack rewrites info/refs, a list for dumb HTTP servers.
      return name + below == "info/refs" ? Result<>{} : add(what, name + below, full);
    });
  }

  // A submodule that is not checked out keeps its git folder, whose config and hooks wake with it.
  Result<> add_resting_modules(const std::string& git_folder, const std::string& name, int depth = 0) {
    const auto folder = path_join(git_folder, name);
    if (depth > 64 || read_link(folder) || !TRY(is_present(folder)) || !is_folder(folder)) return {};
    if (depth > 0 && path_exists(folder + "/HEAD")) {
      TRY(add("config", name + "/config", folder + "/config"));
      TRY(add("hooks", name + "/hooks/", folder + "/hooks/"));
      return add_resting_modules(git_folder, name + "/modules", depth + 1);
    }
    for (const auto& below : TRY(list_folder(folder)))
      TRY(add_resting_modules(git_folder, path_join(name, below), depth + 1));
    return {};
  }

 private:
  Table& files_;
};

// For a folder, which one it is.
std::string dot_git_identity(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return fingerprint(path);
  return concat("folder ", status.st_ino, ' ', read_link(path).value_or(""));
}

Result<Table> watched_files(const Checkout& checkout) {
  const auto& [worktree, git_folder, common_folder] = checkout.repository;
  Table files{{kDotGitKey, dot_git_identity(worktree + "/.git")}};
  Watcher watcher(files);
  for (const auto& [home, name, what] : kWatched) {
    const bool apart = home == Home::kOwn && git_folder != common_folder;
    if (home == Home::kOwn && name == "info/" && !apart) continue;
    TRY(watcher.add(what, concat(apart && name == "info/" ? "this work tree's " : "", name),
                    home == Home::kOwn ? checkout.own(name) : checkout.shared(name)));
  }
  for (const auto& file : checkout.included_files) TRY(watcher.add("config", file, file));
  // One in the work tree is judged with the work tree's files.
  if (const auto& hooks = checkout.hooks_folder;
      !hooks.empty() && hooks != checkout.shared("hooks") &&
      (!is_within(hooks, checkout.top) || is_within(hooks, common_folder))) {
    // Git can run nothing in a folder that cannot be entered.
    const bool reachable = ::access(hooks.c_str(), X_OK) == 0;
    for (const auto& name : reachable ? TRY(empty_if_absent(list_folder(hooks))) : Strings{}) {
      const auto path = path_join(hooks, name);
      if (!is_folder(path)) TRY(watcher.add("hooks", path, path));
    }
  }
  TRY(watcher.add_resting_modules(git_folder, "modules"));
  return files;
}

std::string last_fetch_in(const std::string& git_folder) {
  struct stat status {};
  const auto path = git_folder + "/FETCH_HEAD";
  return ::lstat(path.c_str(), &status) == 0 ? concat(Status::from(status).stamp.ctime, fingerprint(path))
                                             : "";
}

Result<> read_siblings(const Checkout& checkout, GitState& state) {
  Strings folders{checkout.repository.common_folder};
  for (const auto& name : TRY(empty_if_absent(list_folder(checkout.shared("worktrees"))))) {
    folders.push_back(checkout.shared("worktrees/" + name));
  }
  for (const auto& folder : folders) {
    if (folder == checkout.repository.git_folder) continue;
    // One that cannot be read excuses nothing.
    const auto theirs = seen_from(checkout, folder);
    state.siblings[folder] = {read_head(theirs, {}).value_or(Head{}).ref,
                              ReflogMark::of(read_reflog(theirs, "HEAD").value_or("")),
                              last_fetch_in(folder)};
    // Nothing that is done there in the ordinary way changes these, and each can make git run a program.
    for (const auto* name : {"/config.worktree", "/commondir"}) {
      TRY(Watcher(state.files).add("sibling", folder + name, folder + name));
    }
  }
  return {};
}

}  // namespace

IndexState IndexState::of(const Index& index, std::int64_t read_after) {
  Hasher entries(HashKind::kSha256);
  Hasher flags(HashKind::kSha256);
  std::string batch;
  for (const auto& entry : index.entries) {
    batch.append(entry.fields + 24, 4).append(entry.id()).append(1, static_cast<char>(entry.stage()));
    batch.append(entry.path).append(1, '\0');
    if (batch.size() > 16384) {
      entries.add(batch);
      batch.clear();
    }
    if (entry.assume_unchanged() || entry.more_flags != 0) {
      flags.add(concat(entry.path, '\0', entry.assume_unchanged() ? 'a' : '-', entry.more_flags, '\0'));
    }
  }
  entries.add(batch);
  return {index.stamp.settled_at() < read_after ? index.stamp : Stamp{}, entries.finish(), flags.finish(),
          raw_sha256(index.cached_trees)};
}

Result<GitState> read_git_state(const Checkout& checkout) {
  GitState state{.files = TRY(watched_files(checkout)),
                 .last_fetch = last_fetch_in(checkout.repository.git_folder)};
  // Before the refs, so that whatever a sibling does to them meanwhile comes after its mark.
  TRY(read_siblings(checkout, state));
  state.refs = TRY(read_refs(checkout));
  state.head = TRY(read_head(checkout, state.refs));
  for (const auto& ref : Strings{"HEAD", state.head.ref, "refs/stash"}) {
    if (ref == "HEAD" || state.refs.contains(ref))
      state.logs[ref] = ReflogMark::of(TRY(read_reflog(checkout, ref)));
  }
  if (const auto& id = state.head.id; !id.empty()) {
    const auto loose = concat(id.substr(0, 2), '/', id.substr(2));
    if (path_exists(checkout.shared("objects/" + loose))) state.object_files.push_back(loose);
  }
  for (const auto& name : TRY(empty_if_absent(list_folder(checkout.shared("objects/pack")))))
    state.object_files.push_back("pack/" + name);
  // Reftable keeps as refs what otherwise are files.
  for (const auto& [home, name, what] : kWatched) {
    if (const auto found = state.refs.find(name); found != state.refs.end()) {
      state.files[concat(what, '\t', name)] = state.refs.extract(found).mapped();
    }
  }
  return state;
}

bool dot_git_is_replaced(const Checkout& checkout, const GitState& before) {
  const auto now = dot_git_identity(checkout.repository.worktree + "/.git");
  const auto then = before.files.find(kDotGitKey);
  return !now.empty() && then != before.files.end() && then->second != now;
}

Checkout seen_from(const Checkout& checkout, const std::string& git_folder) {
  auto theirs = checkout;
  theirs.repository.git_folder = git_folder;
  return theirs;
}

Strings operations_in(const GitState& state) {
  Strings operations;
  for (const auto& [key, print] : state.files) {
    const auto what = key.substr(0, key.find('\t'));
    if (what.starts_with("a ") && (operations.empty() || operations.back() != what))
      operations.push_back(what);
  }
  return operations;
}

}  // namespace lanekeep::evidence
