#include "guest/home_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/sys/file.hpp"

namespace lanekeep::guest {

Result<> write_home_files(const std::string& home, const std::map<std::string, std::string>& files,
                          Existing existing) {
  for (const auto& [path, content] : files) {
    auto names = split(path, '/');
    if (names.empty() || std::ranges::count(names, "..") > 0)
      return fail("'", path, "' is no path within HOME");
    if (path.ends_with('/')) names.emplace_back(".");  // Is there once its folder is.
    auto here = TRY(open_file(home, O_RDONLY | O_DIRECTORY));
    for (auto name = names.begin(); here && name + 1 != names.end(); ++name) {
      ::mkdirat(here.get(), name->c_str(), 0700);
      here.reset(::openat(here.get(), name->c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    }
    if (here && existing == Existing::kReplace) ::unlinkat(here.get(), names.back().c_str(), 0);
    const mode_t mode = content.starts_with("#!") || content.starts_with("\177ELF") ? 0700 : 0600;
    if (here)
      here.reset(::openat(here.get(), names.back().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (here) {
      TRY(write_all(here.get(), content));
    } else if (errno != EEXIST && errno != ENOTDIR && errno != ELOOP && errno != EISDIR) {
      return fail_errno("cannot write ", path, " in the lane's HOME");
    }
  }
  return {};
}

}  // namespace lanekeep::guest
