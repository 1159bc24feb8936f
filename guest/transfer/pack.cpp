#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "common/sys/file.hpp"
#include "common/tar/reader.hpp"
#include "common/tar/writer.hpp"
#include "common/wire/transfer_layout.hpp"
#include "guest/transfer/inventory.hpp"
#include "guest/transfer/transfer.hpp"

namespace lanekeep::guest {
namespace {

namespace layout = wire::layout;

// Each level holds a descriptor.
constexpr int kDeepestFolder = 256;

// One name in the work tree. It is reached through its folder's descriptor, so no symlink is followed.
struct Found {
  int folder = -1;
  std::string name;
  std::string path;
  struct stat status {};
};

// Lends the owner the rights that the lane took away from a file or folder, for this object's life.
class Unlocked {
 public:
  Unlocked(const Found& found, mode_t rights) : found_(found) {
    lent_ = (found.status.st_mode & rights) != rights && set_mode(found.status.st_mode | rights);
  }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() {
    if (lent_) set_mode(found_.status.st_mode);
  }

 private:
  bool set_mode(mode_t mode) {
    return ::fchmodat(found_.folder, found_.name.c_str(), mode & 07777, AT_SYMLINK_NOFOLLOW) == 0;
  }

  const Found& found_;
  bool lent_ = false;
};

Result<UniqueFd> open_found(const Found& found, int flags) {
  UniqueFd fd(::openat(found.folder, found.name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!fd) return fail_errno("cannot open ", found.path);
  return fd;
}

Result<Strings> names_under(int folder, const std::string& path) {
  UniqueFd copy(::fcntl(folder, F_DUPFD_CLOEXEC, 0));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(copy ? ::fdopendir(copy.get()) : nullptr, ::closedir);
  if (!listing) return fail_errno("cannot list ", path);
  copy.release();
  Strings names;
  errno = 0;
  while (const dirent* entry = ::readdir(listing.get())) {
    // The guest's git state is thrown away, a repository that the lane made included.
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && name != ".git") names.emplace_back(name);
  }
  if (errno != 0) return fail_errno("cannot list ", path);
  std::ranges::sort(names);
  return names;
}

Result<std::uint64_t> digest_of(int file, const std::string& path) {
  std::array<char, tar::Reader::kPiece> buffer;
  ContentDigest digest;
  for (off_t offset = 0;;) {
    const auto count = ::pread(file, buffer.data(), buffer.size(), offset);
    if (count < 0) return fail_errno("cannot read ", path);
    if (count == 0) return digest.value;
    digest.add({buffer.data(), static_cast<std::size_t>(count)});
    offset += count;
  }
}

class Packer {
 public:
  Packer(const Inventory& inventory, tar::Writer& writer) : inventory_(inventory), writer_(writer) {
    for (const auto& scope : inventory.scopes) {
      git::IgnoreRules rules(scope.letter_case);
      for (const auto& file : scope.files) rules = rules.with(file.folder, file.text);
      scopes_.emplace(scope.root.empty() ? "" : scope.root + '/', std::move(rules));
    }
  }

  // `rules` is null in an ignored folder, which is entered only for the tracked files in it.
  Result<> visit_folder(const Found& folder, const std::string& prefix, const git::IgnoreRules* rules,
                        int depth) {
    if (depth > kDeepestFolder) {
      return fail(folder.path, " is more than ", kDeepestFolder,
                  " folders deep; remove it, and copy out again");
    }
    if (const auto scope = scopes_.find(prefix); scope != scopes_.end()) rules = &scope->second;
    const Unlocked unlocked(folder, S_IRUSR | S_IXUSR);
    const auto fd = TRY(open_found(folder, O_RDONLY | O_DIRECTORY));
    for (const auto& name : TRY(names_under(fd.get(), folder.path))) {
      Found found{.folder = fd.get(), .name = name, .path = prefix + name};
      if (::fstatat(fd.get(), name.c_str(), &found.status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno == ENOENT) continue;
        return fail_errno("cannot examine ", found.path);
      }
      if (S_ISDIR(found.status.st_mode)) {
        const auto below = found.path + '/';
        const bool ignored = !scopes_.contains(below) && (rules == nullptr || rules->match(found.path, true));
        if (!ignored || held_files(below))
          TRY(visit_folder(found, below, ignored ? nullptr : rules, depth + 1));
      } else if (S_ISREG(found.status.st_mode) || S_ISLNK(found.status.st_mode)) {
        TRY(visit_file(found, rules));
      }
    }
    return {};
  }

  [[nodiscard]] std::string deleted() const {
    std::string paths;
    for (const auto& [path, file] : inventory_.files) {
      if (file.mode != 0 && !still_there_.contains(&file)) paths += concat(path, '\0');
    }
    return paths;
  }

 private:
  [[nodiscard]] bool held_files(const std::string& prefix) const {
    const auto first = inventory_.files.lower_bound(prefix);
    return first != inventory_.files.end() && first->first.starts_with(prefix);
  }

  Result<> visit_file(const Found& found, const git::IgnoreRules* rules) {
    const auto now = Unpacked::from(found.status);
    std::optional<std::uint64_t> digest_before;  // Set where only the content can tell.
    if (const auto known = inventory_.files.find(found.path); known != inventory_.files.end()) {
      const auto& before = known->second;
      still_there_.insert(&before);
      if (now.mode == before.mode && now.size == before.size) {
        if (now.inode == before.inode && now.changed == before.changed) return {};
        digest_before = before.digest;
      }
    } else if (rules == nullptr || rules->match(found.path, false)) {
      return {};
    }

    tar::Entry entry{.name = concat(layout::kTree, found.path)};
    if (S_ISLNK(found.status.st_mode)) {
      std::array<char, PATH_MAX> target;
      const auto length = ::readlinkat(found.folder, found.name.c_str(), target.data(), target.size());
      if (length < 0) return fail_errno("cannot read the link ", found.path);
      entry.kind = tar::Kind::kSymlink;
      entry.target.assign(target.data(), length);
      ContentDigest digest;
      digest.add(entry.target);
      return digest_before == digest.value ? Result<>{} : writer_.add(entry);
    }
    const Unlocked unlocked(found, S_IRUSR);
    const auto file = TRY(open_found(found, O_RDONLY));
    if (digest_before && digest_before == TRY(digest_of(file.get(), found.path))) return {};
    entry.mode = now.mode & 0777;
    entry.size = now.size;
    return writer_.add_from(entry, file.get());
  }

  const Inventory& inventory_;
  std::map<std::string, git::IgnoreRules> scopes_;
  tar::Writer& writer_;
  std::set<const Unpacked*> still_there_;
};

}  // namespace

Result<> pack(const std::string& worktree, const std::string& state, int out_fd) {
  const auto inventory = TRY(Inventory::load(state));
  Found root{.folder = AT_FDCWD, .name = worktree, .path = worktree};
  if (::lstat(worktree.c_str(), &root.status) != 0) return fail_errno("cannot examine ", worktree);

  tar::Writer writer(out_fd);
  TRY(writer.add({.name = std::string(layout::kVersion)}, layout::kResultVersion));
  Packer packer(inventory, writer);
  const git::IgnoreRules no_rules;
  TRY(packer.visit_folder(root, "", &no_rules, 0));
  TRY(writer.add({.name = std::string(layout::kDeleted)}, packer.deleted()));
  TRY(writer.add({.name = std::string(layout::kEnd)}));
  return writer.finish();
}

}  // namespace lanekeep::guest
