#include <fcntl.h>
#include <mach-o/dyld.h>
#include <sys/resource.h>

#include <array>
#include <climits>
#include <cstdio>

#include "common/sys/path.hpp"
#include "common/sys/system.hpp"

// As <sys/ptrace.h> has it, which only Apple's own SDK carries.
extern "C" int ptrace(int request, pid_t pid, caddr_t address, int data);

namespace lanekeep {

Result<std::string> own_program_path() {
  std::array<char, PATH_MAX> path{};
  std::uint32_t size = path.size();
  if (::_NSGetExecutablePath(path.data(), &size) != 0) return fail("this program's path is too long");
  return real_path(path.data());
}

int rename_no_replace(int old_folder, const char* old_name, int new_folder, const char* new_name) {
  return ::renameatx_np(old_folder, old_name, new_folder, new_name, RENAME_EXCL);
}

int rename_exchange(const char* one, const char* other) { return ::renamex_np(one, other, RENAME_SWAP); }

// Opening /dev/fd/N is only dup here.
Result<UniqueFd> reopen_pipe(int /*fd*/, int /*flags*/) { return fail("a pipe cannot be opened anew"); }

Result<> keep_memory_private() {
  constexpr int kDenyAttach = 31;  // PT_DENY_ATTACH
  const rlimit none{};
  if (::setrlimit(RLIMIT_CORE, &none) != 0 || ::ptrace(kDenyAttach, 0, nullptr, 0) != 0) {
    return fail_errno("cannot keep this process's memory private");
  }
  return {};
}

UniqueFd open_without_symlinks(int /*folder*/, const std::string& /*path*/, int /*flags*/) { return {}; }
bool has_no_symlink(const std::string& /*path*/) { return false; }

std::uint64_t usable_cpus() { return ::sysconf(_SC_NPROCESSORS_ONLN); }

}  // namespace lanekeep
