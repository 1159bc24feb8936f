#include <set>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/transfer_layout.hpp"
#include "guest/transfer/inventory.hpp"
#include "guest/transfer/transfer.hpp"
#include "guest/transfer/walk.hpp"

namespace lanekeep::guest {
namespace {

namespace layout = wire::layout;

// Told of each path that differs from the inventory; `found` is null for one that has gone.
using OnChange = std::function<Result<>(const std::string& path, const Found* found)>;

class Differences {
 public:
  Differences(const Inventory& inventory, OnChange on_change)
      : inventory_(inventory), on_change_(std::move(on_change)) {
    for (const auto& scope : inventory.scopes) {
      git::IgnoreRules rules(scope.letter_case);
      for (const auto& file : scope.files) rules = rules.with(file.folder, file.text);
      scopes_.emplace(scope.root, std::move(rules));
    }
  }

  Result<> find_in(const std::string& worktree) {
    const git::IgnoreRules no_rules;
    TRY(visit_folder(TRY(Found::root(worktree)), &no_rules));
    for (const auto& [path, file] : inventory_.files) {
      if (file.mode != 0 && !still_there_.contains(&file)) TRY(on_change_(path, nullptr));
    }
    return {};
  }

 private:
  // `rules` is null in an ignored folder, which is entered only for the tracked files in it.
  Result<> visit_folder(const Found& folder, const git::IgnoreRules* rules) {
    if (const auto scope = scopes_.find(folder.path); scope != scopes_.end()) rules = &scope->second;
    return for_each_in(folder, [&](const Found& found) -> Result<> {
      // The guest's git state is thrown away, a repository that the lane made included.
      if (found.name == ".git") return {};
      if (!S_ISDIR(found.status.st_mode)) return visit_file(found, rules);
      const bool ignored =
          !scopes_.contains(found.path) && (rules == nullptr || rules->match(found.path, true));
      if (ignored && !held_files(found.path + '/')) return {};
      return visit_folder(found, ignored ? nullptr : rules);
    });
  }

  [[nodiscard]] bool held_files(const std::string& prefix) const {
    const auto first = inventory_.files.lower_bound(prefix);
    return first != inventory_.files.end() && first->first.starts_with(prefix);
  }

  Result<> visit_file(const Found& found, const git::IgnoreRules* rules) {
    if (const auto known = inventory_.files.find(found.path); known != inventory_.files.end()) {
      const auto& before = known->second;
      const auto now = Unpacked::from(found.status);
      still_there_.insert(&before);
      if (now.mode == before.mode && now.size == before.size) {
        if (now.inode == before.inode && now.changed == before.changed) return {};
        if (TRY(digest_of(found)) == before.digest) return {};
      }
    } else if (rules == nullptr || rules->match(found.path, false)) {
      return {};
    }
    return on_change_(found.path, &found);
  }

  const Inventory& inventory_;
  OnChange on_change_;
  std::map<std::string, git::IgnoreRules> scopes_;
  std::set<const Unpacked*> still_there_;
};

Result<> write_result(tar::Writer& writer, const std::string& worktree, const Inventory& inventory,
                      const OnChange& also) {
  TRY(writer.add({.name = std::string(layout::kVersion)}, layout::kResultVersion));
  std::string deleted;
  const auto send = [&](const std::string& path, const Found* found) -> Result<> {
    if (also) TRY(also(path, found));
    if (found == nullptr) {
      deleted += concat(path, '\0');
      return {};
    }
    const bool executable = (found->status.st_mode & S_IXUSR) != 0;
    return add_found(writer, *found,
                     {.name = concat(layout::kTree, path), .mode = executable ? 0755U : 0644U});
  };
  TRY(Differences(inventory, send).find_in(worktree));
  TRY(writer.add({.name = std::string(layout::kDeleted)}, deleted));
  return writer.add({.name = std::string(layout::kEnd)});
}

// `prefix` is where in HOME the paths below the walk's root are to lie.
Result<> write_home(tar::Writer& writer, const Found& folder, const std::string& prefix = {}) {
  return for_each_in(folder, [&](const Found& found) -> Result<> {
    if (prefix.empty() && found.path == layout::kPrivateGit) return {};
    tar::Entry entry{.name = concat(layout::kHome, prefix, found.path),
                     .mode = found.status.st_mode & 0777,
                     .modified = found.status.st_mtime};
    if (!S_ISDIR(found.status.st_mode)) return add_found(writer, found, entry);
    entry.kind = tar::Kind::kFolder;
    TRY(writer.add(entry));
    return write_home(writer, found, prefix);
  });
}

Result<> write_git_folders(tar::Writer& writer, const std::string& worktree, const Inventory& inventory) {
  std::set<std::string> written;
  for (const auto& scope : inventory.scopes) {
    const auto path = path_join(scope.root, ".git"), folder = path_join(TRY(real_path(worktree)), path);
    if (real_path(folder) != folder || !is_folder(folder)) continue;
    std::string prefix;
    for (const auto& name : split(path_join(layout::kPrivateGit, path), '/')) {
      if (written.insert(prefix + name).second)
        TRY(writer.add(
            {.name = concat(layout::kHome, prefix, name), .kind = tar::Kind::kFolder, .mode = 0700}));
      prefix += name + '/';
    }
    TRY(write_home(writer, TRY(Found::root(folder)), prefix));
  }
  return {};
}

}  // namespace

Result<> pack(const std::string& worktree, const std::string& state, int out_fd, const std::string& home) {
  const auto inventory = TRY(Inventory::load(state));
  tar::Writer writer(out_fd);
  TRY(write_result(writer, worktree, inventory, {}));
  if (!home.empty()) {
    // Whatever goes wrong with HOME, the result is on its way by then.
    TRY(writer.flush());
    if (is_folder(home)) TRY(write_home(writer, TRY(Found::root(home))));
    if (path_exists(path_join(state, layout::kPrivateGit)))
      TRY(write_git_folders(writer, worktree, inventory));
    TRY(writer.add({.name = std::string(layout::kEnd)}));
  }
  return writer.finish();
}

Result<> settle(const std::string& worktree, const std::string& state, int out_fd) {
  const auto inventory = TRY(Inventory::load(state));
  auto settled = inventory;
  tar::Writer writer(out_fd);
  TRY(write_result(writer, worktree, inventory, [&](const std::string& path, const Found* found) -> Result<> {
    if (inventory.earlier.contains(path)) return {};
    auto& file = settled.files[path] = {};
    if (found == nullptr) return {};
    file = Unpacked::from(found->status);
    file.changed = 0;  // The next edit may come within the same tick.
    file.digest = TRY(digest_of(*found));
    return {};
  }));
  TRY(settled.save(state));
  return writer.finish();
}

}  // namespace lanekeep::guest
