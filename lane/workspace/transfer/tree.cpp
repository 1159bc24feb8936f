#include "lane/workspace/transfer/tree.hpp"

#include <fcntl.h>

#include <array>
#include <climits>
#include <cstdio>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/system.hpp"

namespace lanekeep::transfer {

std::string PathAccess::text() const {
  return concat(access.permissions, ' ', access.user, ' ', access.group, ' ', path);
}

PathAccess PathAccess::from(std::string_view text) {
  const auto number = [&] {
    const auto digits = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(digits.size() + 1, text.size()));
    return static_cast<std::uint32_t>(parse_number(digits).value_or(Access::kUnknown));
  };
  const Access access{number(), number(), number()};
  return {std::string(text), access};
}

Result<Tree> Tree::open(const std::string& root) {
  return Tree(root, TRY(open_file(root, O_RDONLY | O_DIRECTORY)));
}

Result<Place> Tree::walk(const std::string& path, Missing missing) const {
  constexpr int kFolder = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  if (const auto last = path.rfind('/'); last != std::string::npos && !path.starts_with('/')) {
    if (auto folder = open_without_symlinks(fd_.get(), path.substr(0, last), kFolder))
      return Place{std::move(folder), path.substr(last + 1)};
  }
  Place place;
  std::size_t start = 0;
  for (auto end = path.find('/'); end != std::string::npos; start = end + 1, end = path.find('/', start)) {
    const auto name = path.substr(start, end - start);
    const int here = place.folder ? place.folder.get() : fd_.get();
    UniqueFd next(::openat(here, name.c_str(), kFolder));
    if (!next && errno == ENOENT && missing == Missing::kMake &&
        (::mkdirat(here, name.c_str(), 0777) == 0 || errno == EEXIST)) {
      next.reset(::openat(here, name.c_str(), kFolder));
    }
    if (!next) {
      if (errno == ELOOP) errno = ENOTDIR;
      return fail_errno("cannot enter ", full(path.substr(0, end)));
    }
    place.folder = std::move(next);
  }
  if (!place.folder) place.folder.reset(::fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0));
  if (!place.folder) return fail_errno("cannot enter ", root_);
  place.name = path.empty() ? "." : path.substr(start);
  return place;
}

Result<Place> Tree::place_of(const std::string& path) const { return walk(path, Missing::kFail); }

Result<Place> Tree::make_place(const std::string& path) const {
  for (const auto& folder : folders_above(path)) {
    const auto place = TRY(place_of(folder));
    ::mkdirat(place.folder.get(), place.name.c_str(), 0777);
  }
  return place_of(path);
}

Result<std::optional<struct stat>> Tree::examine(const std::string& path) const {
  const auto place = place_of(path);
  if (!place) {
    if (place.error().code == ENOENT || place.error().code == ENOTDIR) return std::nullopt;
    return tl::unexpected(place.error());
  }
  struct stat status {};
  if (::fstatat(place->folder.get(), place->name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
  if (errno == ENOENT) return std::nullopt;
  return fail_errno("cannot examine ", full(path));
}

Result<UniqueFd> Tree::open_to_read(const std::string& path) const {
  const auto place = TRY(place_of(path));
  UniqueFd fd(::openat(place.folder.get(), place.name.c_str(),
                       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) != 0) return fail_errno("cannot read ", full(path));
  if (!S_ISREG(status.st_mode)) return fail("cannot read ", full(path), ": it is not a regular file");
  return fd;
}

Result<std::string> Tree::link_target(const std::string& path) const {
  const auto place = TRY(place_of(path));
  std::array<char, PATH_MAX> target;
  const auto length = ::readlinkat(place.folder.get(), place.name.c_str(), target.data(), target.size());
  if (length < 0) return fail_errno("cannot read the link ", full(path));
  return std::string(target.data(), length);
}

Result<> Tree::visit_below(const std::string& folder, const Visitor& visit) const {
  for (const auto& name : TRY(list_folder(full(folder)))) {
    const auto path = path_join(folder, name);
    const auto status = TRY(examine(path));
    if (status && TRY(visit(path, *status)) && S_ISDIR(status->st_mode)) TRY(visit_below(path, visit));
  }
  return {};
}

Result<UniqueFd> Tree::create_file(const std::string& path, mode_t mode) const {
  const auto place = TRY(walk(path, Missing::kMake));
  UniqueFd fd(
      ::openat(place.folder.get(), place.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!fd) return fail_errno("cannot write ", full(path));
  return fd;
}

Result<> Tree::create_link(const std::string& path, const std::string& target) const {
  const auto place = TRY(walk(path, Missing::kMake));
  if (::symlinkat(target.c_str(), place.folder.get(), place.name.c_str()) == 0) return {};
  return fail_errno("cannot make the link ", full(path));
}

Result<> Tree::create_folder(const std::string& path) const {
  const auto place = TRY(walk(path, Missing::kMake));
  if (::mkdirat(place.folder.get(), place.name.c_str(), 0777) == 0 || errno == EEXIST) return {};
  return fail_errno("cannot make ", full(path));
}

bool is_disk_fault(int code) { return code == ENOSPC || code == EDQUOT || code == EIO; }

Result<> Tree::set_access(const PathAccess& wanted) const {
  const auto& access = wanted.access;
  if (!access.is_known()) return {};
  const auto place = place_of(wanted.path);
  const auto now = examine(wanted.path).value_or(std::nullopt);
  if (!place || !now || S_ISLNK(now->st_mode)) return {};
  const auto give_to = [&](uid_t owner) {
    return ::fchownat(place->folder.get(), place->name.c_str(), owner, access.group, AT_SYMLINK_NOFOLLOW) ==
           0;
  };
  const bool owned_as_wanted =
      (now->st_uid == access.user && now->st_gid == access.group) || give_to(access.user);
  if (!owned_as_wanted) give_to(now->st_uid);
  // With another owner, a set-id bit would lend out that one's rights.
  const mode_t lent = owned_as_wanted || S_ISDIR(now->st_mode) ? 0 : S_ISUID | S_ISGID;
  if (::fchmodat(place->folder.get(), place->name.c_str(), access.permissions & ~lent, AT_SYMLINK_NOFOLLOW) !=
          0 &&
      is_disk_fault(errno))
    return fail_errno("cannot set the permissions of ", full(wanted.path));
  return {};
}

Result<> swap_in(const std::string& draft, const std::string& folder) {
  const auto move = [&](const std::string& from, const std::string& to) {
    return ::rename(from.c_str(), to.c_str()) == 0 ? Result<>{} : fail_errno("cannot make ", folder);
  };
  if (!path_exists(folder)) return move(draft, folder);
  if (rename_exchange(draft.c_str(), folder.c_str()) == 0) return {};
  const auto aside = draft + ".old";
  TRY(move(folder, aside));
  TRY(move(draft, folder));
  return move(aside, draft);
}

Strings folders_above(std::string_view path) {
  Strings folders;
  for (auto end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
    folders.emplace_back(path.substr(0, end));
  }
  return folders;
}

}  // namespace lanekeep::transfer
