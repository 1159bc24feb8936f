#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstdio>

#include "common/sys/file.hpp"
#include "common/sys/system.hpp"

namespace lanekeep {
namespace {

int rename_with(unsigned flag, int old_folder, const char* old_name, int new_folder, const char* new_name) {
  const int status = ::renameat2(old_folder, old_name, new_folder, new_name, flag);
  if (status != 0 && (errno == EINVAL || errno == ENOSYS)) errno = ENOTSUP;
  return status;
}

}  // namespace

Result<std::string> own_program_path() { return read_link("/proc/self/exe"); }

UniqueFd open_without_symlinks(int folder, const std::string& path, int flags) {
  const open_how how{.flags = static_cast<std::uint64_t>(flags | O_CLOEXEC), .resolve = RESOLVE_NO_SYMLINKS};
  return UniqueFd(static_cast<int>(::syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how)));
}

bool has_no_symlink(const std::string& path) {
  return open_without_symlinks(AT_FDCWD, path, O_PATH).get() >= 0;
}

int rename_no_replace(int old_folder, const char* old_name, int new_folder, const char* new_name) {
  return rename_with(RENAME_NOREPLACE, old_folder, old_name, new_folder, new_name);
}

int rename_exchange(const char* one, const char* other) {
  return rename_with(RENAME_EXCHANGE, AT_FDCWD, one, AT_FDCWD, other);
}

Result<UniqueFd> reopen_pipe(int fd, int flags) { return open_file(concat("/proc/self/fd/", fd), flags); }

Result<> keep_memory_private() {
  if (::prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot keep this process's memory private");
  return {};
}

std::uint64_t usable_cpus() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return ::sysconf(_SC_NPROCESSORS_ONLN);
}

}  // namespace lanekeep
