// The archive that goes into a VM: the work tree's files, a git folder for each repository in it, and the
// ignore rules that will decide what comes back.
#include <algorithm>
#include <map>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/tar/writer.hpp"
#include "common/wire/transfer_layout.hpp"
#include "vmctl/base/interruption.hpp"
#include "vmctl/transfer/git_copy.hpp"
#include "vmctl/transfer/transfer.hpp"
#include "vmctl/transfer/tree.hpp"

namespace lanekeep::transfer {
namespace {

namespace layout = wire::layout;

// Below both of these, hashing every file costs a `git status` less than starting git costs an emulated
// guest.
constexpr std::uint64_t kFilesWorthRefreshing = 500;
constexpr std::uint64_t kBytesWorthRefreshing = std::uint64_t{8} << 20;

class Bundler {
 public:
  Bundler(const evidence::Baseline& baseline, const Strings& hidden, Tree worktree, int fd)
      : baseline_(baseline),
        worktree_(std::move(worktree)),
        hidden_(HiddenPaths::of(baseline, hidden)),
        scopes_(baseline.ignore_scopes()),
        paths_(baseline.paths()),
        writer_(fd) {}

  Result<> write(const std::string& scratch) {
    TRY(add_note(layout::kVersion, layout::kBundleVersion));
    std::erase_if(paths_, [&](const std::string& path) { return hidden_.covers(path); });
    TRY(add_ignore_rules());
    for (const auto& path : paths_) {
      TRY(interruption::check());
      TRY(TRY(baseline_.is_unchanged(path)) ? add_file(worktree_, path, concat(layout::kTree, path))
                                            : add_as_it_was(path, scratch));
    }
    worth_refreshing_ = paths_.size() > kFilesWorthRefreshing || bytes_ > kBytesWorthRefreshing;
    TRY(add_repository(baseline_.repository(), "", scratch));
    TRY(add_note(layout::kEnd, ""));
    return writer_.finish();
  }

 private:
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

  Result<> add_file(const Tree& tree, const std::string& path, std::string name) {
    const auto status = TRY(tree.examine(path));
    if (!status) return fail(tree.full(path), " went away while it was copied; try again");
    tar::Entry entry{.name = std::move(name), .mode = status->st_mode & 0777, .modified = status->st_mtime};
    if (S_ISLNK(status->st_mode)) {
      entry.kind = tar::Kind::kSymlink;
      entry.target = TRY(tree.link_target(path));
      return writer_.add(entry);
    }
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

  Result<> add_folder(const std::string& name) {
    return writer_.add({.name = name, .kind = tar::Kind::kFolder, .mode = 0755});
  }

  Result<> add_git_files(const Tree& copy, const std::string& folder, const std::string& prefix) {
    for (const auto& name : TRY(list_folder(copy.full(folder)))) {
      const auto path = folder + name;
      if (is_folder(copy.full(path))) {
        TRY(add_folder(prefix + path));
        TRY(add_git_files(copy, path + '/', prefix));
      } else {
        ::chmod(copy.full(path).c_str(), 0644);
        TRY(add_file(copy, path, prefix + path));
      }
    }
    return {};
  }

  [[nodiscard]] const evidence::IgnoreScope* scope_at(const std::string& prefix) const {
    const auto found = std::ranges::find_if(scopes_, [&](const evidence::IgnoreScope& scope) {
      return (scope.root.empty() ? "" : scope.root + '/') == prefix;
    });
    return found == scopes_.end() ? nullptr : &*found;
  }

  // The rules that lie outside the work tree, which come first: core.excludesFile's and info/exclude's.
  [[nodiscard]] std::string excludes_of(const std::string& prefix) const {
    const auto* scope = scope_at(prefix);
    if (scope == nullptr) return {};
    return concat(without_bom(scope->files.at(0).text), '\n', without_bom(scope->files.at(1).text));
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
                          const std::string& scratch) {
    TRY(interruption::check());
    const GitCopyRequest request{.repository = repository,
                                 .prefix = prefix,
                                 .hidden = hidden_,
                                 .excludes = excludes_of(prefix),
                                 .has_filters = has_filters(repository, prefix)};
    const auto temporary = TRY(TempFolder::make(scratch + "/bundle-"));
    const auto copy = TRY(copy_git_folder(request, temporary.path()));
    TRY(add_git_files(TRY(Tree::open(copy.folder)), "", concat(layout::kGit, prefix, ".git/")));
    if (worth_refreshing_ && !request.has_filters) TRY(add_note(layout::kRefresh, prefix));

    TRY(add_awaited(copy.files, prefix));

    for (const auto& path : copy.submodules) {
      const auto status = path_fault(path) ? std::nullopt : TRY(worktree_.examine(path));
      if (!status || !S_ISDIR(status->st_mode)) continue;
      TRY(add_folder(concat(layout::kGit, path)));
      if (!path_exists(worktree_.full(path + "/.git"))) continue;
      const auto submodule = TRY(git::repository_at(worktree_.full(path)));
      // Its `.git` is a file in the work tree, which an earlier lane may have pointed at any repository.
      if (!is_within(submodule.common_folder, worktree_.root()) &&
          !is_within(submodule.common_folder, baseline_.repository().common_folder)) {
        return fail("the submodule ", path, " has its git folder outside this repository, at ",
                    submodule.common_folder, "; run `git submodule absorbgitdirs`, or hide the submodule");
      }
      TRY(add_repository(submodule, path + '/', scratch));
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

Result<> write_bundle(const evidence::Baseline& baseline, const Strings& hidden, const std::string& scratch,
                      int fd) {
  TRY(make_folders(scratch));
  return Bundler(baseline, hidden, TRY(Tree::open(baseline.repository().worktree)), fd)
      .write(TRY(real_path(scratch)));
}

}  // namespace lanekeep::transfer
