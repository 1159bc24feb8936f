#include "guard/view/home_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::guard {
namespace {

// Lists the links. One that outlived its grant would lead nowhere, and keep a tool from making its folder.
constexpr const char* kListOfLinks = ".lanekeep-links.1";  // The number is the format's version.

// The folder that holds `path`, made if need be. Empty where something else is in the way.
UniqueFd open_folder_above(int home, const std::string& path) {
  auto names = split(path, '/');
  if (names.empty() || std::ranges::count(names, "..") != 0) return {};
  if (!path.ends_with('/')) names.pop_back();
  UniqueFd here(::fcntl(home, F_DUPFD_CLOEXEC, 0));
  for (const auto& name : names) {
    ::mkdirat(here.get(), name.c_str(), 0700);
    here.reset(::openat(here.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  return here;
}

void make_home_file(int home, const HomeFile& file) {
  const auto folder = open_folder_above(home, file.path);
  if (!folder || file.path.ends_with('/')) return;
  const auto name = name_of(file.path);
  if (!file.link.empty()) {
    ::unlinkat(folder.get(), name.c_str(), AT_REMOVEDIR);  // An empty folder gives way.
    std::ignore = ::symlinkat(file.link.c_str(), folder.get(), name.c_str());
    return;
  }
  const UniqueFd made(::openat(folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (made) std::ignore = write_all(made.get(), file.content);
}

void remove_lapsed_links(int home, const HomeFiles& wanted) {
  const UniqueFd list(::openat(home, kListOfLinks, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (!list || ::fstat(list.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  for (const auto& path : split(read_all(list.get(), 1 << 20).value_or(""), '\0')) {
    if (std::ranges::count(wanted, path, &HomeFile::path) != 0) continue;
    const auto folder = open_folder_above(home, path);
    const auto name = name_of(path);
    if (folder && ::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISLNK(status.st_mode)) {
      ::unlinkat(folder.get(), name.c_str(), 0);
    }
  }
  ::unlinkat(home, kListOfLinks, 0);
}

}  // namespace

void furnish_home(const std::string& home, HomeFiles files) {
  const auto folder = open_file(home, O_PATH | O_DIRECTORY);
  if (!folder) return;
  remove_lapsed_links(folder->get(), files);
  std::ranges::sort(files, {}, &HomeFile::path);  // A link to a folder serves for all that is in it.
  HomeFile list{.path = kListOfLinks};
  for (const auto& file : files) {
    make_home_file(folder->get(), file);
    if (!file.link.empty()) list.content += file.path + '\0';
  }
  if (!list.content.empty()) make_home_file(folder->get(), list);
}

}  // namespace lanekeep::guard
