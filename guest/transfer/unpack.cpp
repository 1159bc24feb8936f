#include <fcntl.h>

#include <ctime>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "common/tar/reader.hpp"
#include "common/wire/transfer_layout.hpp"
#include "guest/transfer/inventory.hpp"
#include "guest/transfer/transfer.hpp"

namespace lanekeep::guest {
namespace {

namespace layout = wire::layout;

// A bundle comes from the host, which is trusted, so its paths are used as they are.
class Unpacker {
 public:
  Unpacker(std::string worktree, std::string home, tar::Reader& reader)
      : worktree_(std::move(worktree)), home_(std::move(home)), reader_(reader) {}

  Result<> take(const tar::Entry& entry) {
    const auto after = [&](std::string_view prefix) { return entry.name.substr(prefix.size()); };
    if (entry.name.starts_with(layout::kTree)) {
      const auto path = after(layout::kTree);
      const auto file = TRY(create(path_join(worktree_, path), entry));
      if (entry.kind != tar::Kind::kFolder) inventory.files.emplace(path, file);
    } else if (entry.name.starts_with(layout::kExtra)) {
      TRY(create(path_join(worktree_, after(layout::kExtra)), entry));
    } else if (entry.name.starts_with(layout::kHome) && !home_.empty()) {
      TRY(create(path_join(home_, after(layout::kHome)), entry));
    } else if (entry.name == layout::kEarlier) {
      TRY(make_way_for_earlier(TRY(reader_.content())));
    } else if (entry.name == layout::kScope) {
      inventory.scopes.push_back({TRY(reader_.content()), git::LetterCase::kMatters});
    } else if (entry.name == layout::kCaselessScope) {
      inventory.scopes.push_back({TRY(reader_.content()), git::LetterCase::kIgnored});
    } else if (entry.name == layout::kIgnore && !inventory.scopes.empty()) {
      const auto text = TRY(reader_.content());
      const auto end = text.find('\0');
      inventory.scopes.back().files.push_back({text.substr(0, end), text.substr(end + 1)});
    } else if (entry.name == layout::kAwaited) {
      inventory.files.emplace(TRY(reader_.content()), Unpacked{});
    } else if (entry.name == layout::kPrivateGit) {
      has_private_git = true;
    } else if (entry.name == layout::kRefresh) {
      to_refresh.push_back(path_join(worktree_, TRY(reader_.content())));
    } else {
      return fail("the bundle has an unknown entry, ", entry.name);
    }
    return {};
  }

  Inventory inventory;
  Strings to_refresh;
  bool has_private_git = false;

 private:
  // The inventory keeps the baseline's file, so the next result holds the earlier changes too.
  Result<> make_way_for_earlier(const std::string& path) {
    inventory.earlier.insert(path);
    if (const auto known = inventory.files.find(path); known != inventory.files.end())
      known->second.changed = 0;
    const auto full = path_join(worktree_, path);
    TRY(remove_tree(full));
    for (auto folder = parent_of(full); folder != worktree_ && ::rmdir(folder.c_str()) == 0;)
      folder = parent_of(folder);
    last_folder_.clear();
    return {};
  }

  Result<Unpacked> create(const std::string& path, const tar::Entry& entry) {
    const auto folder = entry.kind == tar::Kind::kFolder ? path : parent_of(path);
    if (folder != last_folder_) TRY(make_folders(folder, 0755));
    last_folder_ = folder;
    if (entry.kind == tar::Kind::kFolder) {
      ::chmod(path.c_str(), (entry.mode & 0777) | S_IRWXU);
      return Unpacked{};
    }

    struct stat status {};
    ContentDigest digest;
    if (entry.kind == tar::Kind::kSymlink) {
      if (::symlink(entry.target.c_str(), path.c_str()) != 0 || ::lstat(path.c_str(), &status) != 0) {
        return fail_errno("cannot make the link ", path);
      }
      digest.add(entry.target);
    } else {
      const auto file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL));
      for (auto piece = TRY(reader_.piece()); !piece.empty(); piece = TRY(reader_.piece())) {
        if (!write_all(file.get(), piece)) return fail_errno("cannot write ", path);
        digest.add(piece);
      }
      // Build tools compare these times, and so does git.
      const std::array<timespec, 2> times{{{.tv_nsec = UTIME_OMIT}, {.tv_sec = entry.modified}}};
      if (::fchmod(file.get(), entry.mode & 0777) != 0 || ::futimens(file.get(), times.data()) != 0 ||
          ::fstat(file.get(), &status) != 0) {
        return fail_errno("cannot write ", path);
      }
    }
    auto file = Unpacked::from(status);
    file.digest = digest.value;
    return file;
  }

  std::string worktree_;
  std::string home_;
  tar::Reader& reader_;
  std::string last_folder_;
};

// The index has the host's stat data, and the lane cannot write to it: left so, each `git status` there
// would hash every file. A failure here costs only that time. This git is outside the guard, so it must run
// nothing from the work tree.
void refresh_index(const std::string& repository) {
  (void)capture({.argv = {"/usr/lib/git-core/git", "-c", "core.fsmonitor=false", "-c",
                          "core.hooksPath=/dev/null", "update-index", "-q", "--unmerged", "--refresh"},
                 .environment = Environment{{"GIT_CONFIG_NOSYSTEM", "1"}, {"GIT_ALLOW_PROTOCOL", ""}},
                 .folder = repository});
}

// File times move in ticks, and an edit in the tick in which a file was unpacked would leave its ctime as
// it was. Such files are marked so that `pack` reads them, which is cheaper than waiting for the next tick.
Result<> doubt_latest_files(Inventory& inventory, const std::string& worktree) {
  struct stat status {};
  if (::utimensat(AT_FDCWD, worktree.c_str(), nullptr, 0) != 0 || ::stat(worktree.c_str(), &status) != 0) {
    return fail_errno("cannot touch ", worktree);
  }
  const auto now = Unpacked::from(status).changed;
  for (auto& [path, file] : inventory.files) {
    if (file.changed >= now) file.changed = 0;
  }
  return {};
}

}  // namespace

Result<> unpack(const std::string& worktree, const std::string& state, int in_fd, const std::string& home) {
  // The host then names another place, as it does for a folder that is in use.
  if (const auto made = make_folders(worktree, 0755); !made)
    return tl::unexpected(Error{made.error().message, ENOTEMPTY});
  TRY(make_folders(state));
  if (!home.empty()) TRY(make_folders(home));
  if (!TRY(list_folder(worktree)).empty())
    return tl::unexpected(Error{worktree + " is not empty; unpack into a new folder", ENOTEMPTY});

  auto reader = TRY(tar::Reader::open(in_fd));
  auto entry = TRY(reader.next());
  if (!entry || entry->name != layout::kVersion || TRY(reader.content()) != layout::kBundleVersion) {
    return fail("this is no bundle of a version that this lane-guest reads; run `lane image build`");
  }
  Unpacker unpacker(worktree, home, reader);
  while ((entry = TRY(reader.next())) && entry->name != layout::kEnd) TRY(unpacker.take(*entry));
  if (!entry) return fail("the bundle is cut short");
  TRY(reader.next());  // Takes the closing blocks, so that the sender meets no closed pipe.

  if (unpacker.has_private_git) TRY(write_file(path_join(state, layout::kPrivateGit), ""));
  for (const auto& repository : unpacker.to_refresh) refresh_index(repository);
  TRY(doubt_latest_files(unpacker.inventory, worktree));
  return unpacker.inventory.save(state);
}

}  // namespace lanekeep::guest
