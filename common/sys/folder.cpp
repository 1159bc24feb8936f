#include "common/sys/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep {
namespace {

constexpr int kOpenFolder = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

}  // namespace

Result<> make_folders(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) == 0) return {};
  if (errno == ENOENT && !path.empty() && parent_of(path) != path) {
    TRY(make_folders(parent_of(path), mode));
    if (::mkdir(path.c_str(), mode) == 0) return {};
  }
  auto failure = fail_errno("cannot make the folder ", path);
  if (is_folder(path)) return {};
  return failure;
}

Result<Strings> list_folder(int folder, const std::string& name_in_errors) {
  UniqueFd copy(::fcntl(folder, F_DUPFD_CLOEXEC, 0));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(copy ? ::fdopendir(copy.get()) : nullptr, ::closedir);
  if (!listing) return fail_errno("cannot list ", name_in_errors);
  copy.release();
  Strings names;
  errno = 0;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
    errno = 0;
  }
  if (errno != 0) return fail_errno("cannot list ", name_in_errors);
  std::sort(names.begin(), names.end());
  return names;
}

Result<Strings> list_folder(const std::string& path) {
  const UniqueFd folder(::open(path.c_str(), kOpenFolder));
  if (!folder) return fail_errno("cannot list ", path);
  return list_folder(folder.get(), path);
}

Result<> remove_tree(const std::string& path) {
  if (!TRY(is_present(path))) return {};
  // One descriptor and no recursion, whatever the depth. Each level holds the names still to remove;
  // the last name of a level is the folder that the next level lists.
  UniqueFd here = TRY(open_file(parent_of(path), kOpenFolder));
  std::vector<Strings> levels{{name_of(path)}};
  while (!levels.front().empty()) {
    if (levels.back().empty()) {
      levels.pop_back();
      here.reset(::openat(here.get(), "..", kOpenFolder));
      if (::unlinkat(here.get(), levels.back().back().c_str(), AT_REMOVEDIR) != 0 && errno != ENOENT) {
        return fail_errno("cannot remove ", path);
      }
      levels.back().pop_back();
      continue;
    }
    const char* name = levels.back().back().c_str();
    if (::unlinkat(here.get(), name, 0) == 0 || errno == ENOENT) {
      levels.back().pop_back();
      continue;
    }
    if (errno != EISDIR && errno != EPERM) return fail_errno("cannot remove ", path);
    struct stat status {};
    if (::fstatat(here.get(), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode) &&
        (status.st_mode & S_IRWXU) != S_IRWXU && ::fchmodat(here.get(), name, S_IRWXU, 0) != 0) {
      return fail_errno("cannot remove ", path);
    }
    here.reset(::openat(here.get(), name, kOpenFolder | O_NOFOLLOW));
    if (!here) return fail_errno("cannot remove ", path);
    levels.push_back(TRY(list_folder(here.get(), path)));
  }
  return {};
}

Result<TempFolder> TempFolder::make(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) return fail_errno("cannot make a folder in ", parent_of(prefix));
  return TempFolder(std::move(path));
}

TempFolder::~TempFolder() {
  if (!path_.empty()) (void)remove_tree(path_);
}

}  // namespace lanekeep
