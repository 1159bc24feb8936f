#include "guard/view/listing.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "common/sys/absence.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

Result<std::vector<Listed>> list_or_fail(const std::string& folder) {
  std::vector<Listed> listed;
  const UniqueFd fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd) return fail_errno("cannot list ", folder);
  alignas(dirent64) std::array<char, 8192> buffer;
  for (ssize_t size = 0; (size = ::getdents64(fd.get(), buffer.data(), buffer.size())) != 0;) {
    if (size < 0) return fail_errno("cannot list ", folder);
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += entry->d_reclen;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      auto type = entry->d_type;
      if (type == DT_UNKNOWN) {
        struct stat status {};
        if (::fstatat(fd.get(), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
          if (is_absence(errno)) continue;
          return fail_errno("cannot list ", folder);
        }
        type = static_cast<unsigned char>(IFTODT(status.st_mode));
      }
      listed.push_back({std::string(name), type});
    }
  }
  return listed;
}

std::vector<Listed> list_with_types(const std::string& folder) {
  return list_or_fail(folder).value_or(std::vector<Listed>{});
}

}  // namespace lanekeep::guard
