// The archive that goes into a VM: the work tree's files, a git folder for each repository in it, and the
// ignore rules that will decide what comes back.
#include <algorithm>
#include <map>

#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/tar/writer.hpp"
#include "common/wire/transfer_layout.hpp"
#include "lane/workspace/transfer/git_copy.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {
namespace {

namespace layout = wire::layout;

// Below both of these, hashing every file costs a `git status` less than starting git costs an emulated
// guest.
constexpr std::uint64_t kFilesWorthRefreshing = 500;
constexpr std::uint64_t kBytesWorthRefreshing = std::uint64_t{8} << 20;

class Bundler {
 public:
  Bundler(const evidence::Baseline& baseline, const Hiding& hidden, Tree worktree, int fd)
      : baseline_(baseline),
        worktree_(std::move(worktree)),
        hidden_(HiddenPaths::of(baseline, hidden)),
        scopes_(baseline.ignore_scopes()),
        paths_(baseline.paths()),
        writer_(fd) {}

  Result<> write(const std::string& scratch, const Extras& extras) {
    TRY(add_note(layout::kVersion, layout::kBundleVersion));
    std::erase_if(paths_, [&](const std::string& path) { return hidden_.covers(path); });
    TRY(add_ignore_rules());
    for (const auto& path : paths_) {
      TRY(interruption::check());
      TRY(TRY(baseline_.is_unchanged(path)) ? add_file(worktree_, path, concat(layout::kTree, path))
                                            : add_as_it_was(path, scratch));
    }
    worth_refreshing_ = paths_.size() > kFilesWorthRefreshing || bytes_ > kBytesWorthRefreshing;
    if (extras.private_git) TRY(add_note(layout::kPrivateGit, ""));
    TRY(add_repository(baseline_.repository(), "", scratch, extras));
    TRY(add_carried(extras));
    if (!extras.earlier_result.empty()) TRY(add_earlier_result(extras.earlier_result));
    if (is_folder(extras.home)) TRY(add_all(extras.home, std::string(layout::kHome)));
    TRY(add_note(layout::kEnd, ""));
    return writer_.finish();
  }

 private:
  enum class Mode { kAsItIs, kAsGitHasIt };

  Result<> add_note(std::string_view name, std::string_view text) {
    return writer_.add({.name = std::string(name)}, text);
  }

  Result<> add_ignore_rules() {
    for (const auto& scope : scopes_) {
      if (hidden_.covers(scope.root)) continue;
      TRY(add_note(scope.letter_case == git::LetterCase::kMatters ? layout::kScope : layout::kCaselessScope,
                   scope.root));
      for (const auto& file : scope.files) {
        if (!hidden_.covers(file.folder))
          TRY(add_note(layout::kIgnore, concat(file.folder, '\0', file.text)));
      }
    }
    return {};
  }

  Result<> add_file(const Tree& tree, const std::string& path, std::string name, Mode mode = Mode::kAsItIs) {
    const auto status = TRY(tree.examine(path));
    if (!status) return fail(tree.full(path), " went away while it was copied; try again");
    tar::Entry entry{.name = std::move(name), .mode = status->st_mode & 0777U, .modified = status->st_mtime};
    if (S_ISLNK(status->st_mode)) {
      entry.kind = tar::Kind::kSymlink;
      entry.target = TRY(tree.link_target(path));
      return writer_.add(entry);
    }
    if (mode == Mode::kAsGitHasIt) entry.mode = (entry.mode & S_IXUSR) != 0 ? 0755 : 0644;
    entry.size = status->st_size;
    bytes_ += entry.size;
    return writer_.add_from(entry, TRY(tree.open_to_read(path)).get());
  }

  // The operator may go on working while a VM boots or waits its turn. The lane still starts from the
  // baseline, or that work would come back as the lane's.
  Result<> add_as_it_was(const std::string& path, const std::string& scratch) {
    if (!old_modes_.contains(path)) {
      for (const auto& change : TRY(baseline_.compare()).changes) {
        old_modes_[change.old_path.empty() ? change.path : change.old_path] |= change.old_mode;
      }
    }
    const auto mode = old_modes_[path];
    if (mode == 0)
      return fail(worktree_.full(path), " is being changed; stop what is writing to it, and try again");
    const auto temporary = TRY(TempFolder::make(scratch + "/content-"));
    const auto copy = TRY(Tree::open(temporary.path()));
    const auto file = TRY(copy.create_file("content", 0600));
    TRY(baseline_.write_content(path, file.get()));
    const auto name = concat(layout::kTree, path);
    if (S_ISLNK(mode)) {
      return writer_.add(
          {.name = name, .kind = tar::Kind::kSymlink, .target = TRY(read_file(copy.full("content")))});
    }
    ::fchmod(file.get(), mode & 0777);
    return add_file(copy, "content", name);
  }

  Result<> add_folder(const std::string& name, std::uint32_t mode) {
    return writer_.add({.name = name, .kind = tar::Kind::kFolder, .mode = mode});
  }

  // Sockets and the like mean nothing on another machine, and are passed over.
  Result<> add_any(const Tree& tree, const std::string& path, const struct stat& status,
                   const std::string& name) {
    TRY(interruption::check());
    if (S_ISDIR(status.st_mode)) return add_folder(name, status.st_mode & 0777);
    return S_ISREG(status.st_mode) || S_ISLNK(status.st_mode) ? add_file(tree, path, name) : Result<>{};
  }

  Result<> add_all(const std::string& folder, const std::string& prefix) {
    const auto tree = TRY(Tree::open(folder));
    return tree.visit_below("", [&](const std::string& path, const struct stat& status) -> Result<bool> {
      if (prefix == layout::kHome && path == layout::kPrivateGit) return false;
      TRY(add_any(tree, path, status, prefix + path));
      return true;
    });
  }

  Result<> add_carried(const Extras& extras) {
    if (extras.carried.empty()) return {};
    const auto from = TRY(Tree::open(extras.carried_from));
    std::set<std::string> sent;
    const Tree::Visitor carry = [&](const std::string& path, const struct stat& status) -> Result<bool> {
      // A dependency's own `.git` may hold a credential, and what is not ignored has crossed already.
      if (hidden_.covers(path) || name_of(path) == ".git" || !sent.insert(path).second) return false;
      if (!S_ISDIR(status.st_mode) && !baseline_.ignores(path)) return false;
      TRY(add_any(from, path, status, concat(layout::kExtra, path)));
      return S_ISDIR(status.st_mode);
    };
    for (const auto& path : extras.carried) {
      const auto status = TRY(from.examine(path));
      if (status && TRY(carry(path, *status))) TRY(from.visit_below(path, carry));
    }
    return {};
  }

  Result<> add_earlier_result(const std::string& folder) {
    const auto overlay = TRY(load_result(folder));
    const auto files = TRY(Tree::open(overlay.root));
    auto paths = TRY(paths_of(overlay));
    std::erase_if(paths, [&](const std::string& path) { return hidden_.covers(path); });
    // In this order a symlink has gone before any path below it is looked at.
    for (const auto& path : paths) TRY(add_note(layout::kEarlier, path));
    for (const auto& path : paths) {
      const auto status = TRY(files.examine(path));
      if (status && !S_ISDIR(status->st_mode))
        TRY(add_file(files, path, concat(layout::kExtra, path), Mode::kAsGitHasIt));
    }
    return {};
  }

  [[nodiscard]] const evidence::IgnoreScope* scope_at(const std::string& prefix) const {
    const auto found = std::ranges::find_if(scopes_, [&](const evidence::IgnoreScope& scope) {
      return (scope.root.empty() ? "" : scope.root + '/') == prefix;
    });
    return found == scopes_.end() ? nullptr : &*found;
  }

  // What came back of a private git folder. It is passed on unread.
  static Result<std::string> kept_git_folder(const std::string& prefix, const Extras& extras) {
    if (!extras.private_git || !is_folder(extras.home)) return std::string();
    const auto home = TRY(Tree::open(extras.home));
    const auto path = concat(layout::kPrivateGit, '/', prefix, ".git");
    const auto status = TRY(home.examine(path));
    return status && S_ISDIR(status->st_mode) ? home.full(path) : "";
  }

  Result<> add_awaited(const Strings& tracked, const std::string& prefix) {
    const auto* scope = scope_at(prefix);
    if (scope == nullptr) return {};
    git::IgnoreRules rules(scope->letter_case);
    for (const auto& file : scope->files) rules = rules.with(file.folder, file.text);
    for (const auto& path : tracked) {
      if (!std::ranges::binary_search(paths_, path) && rules.cover(path, false))
        TRY(add_note(layout::kAwaited, path));
    }
    return {};
  }

  [[nodiscard]] bool has_filters(const git::Repository& repository, const std::string& prefix) const {
    const auto names_filter = [](const std::string& file) {
      return contains(read_file(file).value_or(""), "filter=");
    };
    return names_filter(repository.common_folder + "/info/attributes") ||
           std::ranges::any_of(paths_, [&](const std::string& path) {
             return path.starts_with(prefix) && path.ends_with(".gitattributes") &&
                    names_filter(worktree_.full(path));
           });
  }

  Result<> add_repository(const git::Repository& repository, const std::string& prefix,
                          const std::string& scratch, const Extras& extras) {
    TRY(interruption::check());
    const GitCopyRequest request{.repository = repository,
                                 .prefix = prefix,
                                 .hidden = hidden_,
                                 .excludes = excludes_of(baseline_, prefix),
                                 .has_filters = has_filters(repository, prefix),
                                 .is_private = extras.private_git};
    const auto temporary = TRY(TempFolder::make(scratch + "/bundle-"));
    const auto copy = TRY(copy_git_folder(request, temporary.path()));
    const auto kept = TRY(kept_git_folder(prefix, extras));
    TRY(add_all(kept.empty() ? copy.folder : kept, concat(layout::kExtra, prefix, ".git/")));
    // A private git refreshes its own index, and its settings are the lane's.
    if (worth_refreshing_ && !request.has_filters && !request.is_private)
      TRY(add_note(layout::kRefresh, prefix));

    TRY(add_awaited(copy.files, prefix));

    for (const auto& path : copy.submodules) {
      const auto status = path_fault(path) ? std::nullopt : TRY(worktree_.examine(path));
      if (!status || !S_ISDIR(status->st_mode)) continue;
      TRY(add_folder(concat(layout::kExtra, path), 0755));
      if (!path_exists(worktree_.full(path + "/.git"))) continue;
      const auto submodule = TRY(git::repository_at(worktree_.full(path)));
      // Its `.git` is a file in the work tree, which an earlier lane may have pointed at any repository.
      if (!is_within(submodule.common_folder, worktree_.root()) &&
          !is_within(submodule.common_folder, baseline_.repository().common_folder)) {
        return fail("the submodule ", path, " has its git folder outside this repository, at ",
                    submodule.common_folder, "; run `git submodule absorbgitdirs`, or hide the submodule");
      }
      TRY(add_repository(submodule, path + '/', scratch, extras));
    }
    return {};
  }

  const evidence::Baseline& baseline_;
  Tree worktree_;
  HiddenPaths hidden_;
  std::vector<evidence::IgnoreScope> scopes_;
  Strings paths_;
  std::map<std::string, std::uint32_t> old_modes_;  // Of the paths that have changed since the baseline.
  tar::Writer writer_;
  std::uint64_t bytes_ = 0;
  bool worth_refreshing_ = false;
};

}  // namespace

Result<> write_bundle(const evidence::Baseline& baseline, const Hiding& hidden, const std::string& scratch,
                      int fd, const Extras& extras) {
  TRY(make_folders(scratch));
  return Bundler(baseline, hidden, TRY(Tree::open(baseline.repository().worktree)), fd)
      .write(TRY(real_path(scratch)), extras);
}

}  // namespace lanekeep::transfer
