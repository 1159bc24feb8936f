// What the host tools ask of a kernel, and POSIX has no name for.
#pragma once

#include <cstdint>
#include <string>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep {

// The running program's file, with no symlink in its path.
Result<std::string> own_program_path();

// As openat(2), if no symlink is on the way. It also fails where the kernel cannot tell that in one step, so
// after any failure the caller must walk the path itself.
UniqueFd open_without_symlinks(int folder, const std::string& path, int flags);

// Whether `path` can be opened in that way.
bool has_no_symlink(const std::string& path);

// As renameat(2). Where the file system cannot do it, errno is ENOTSUP.
int rename_no_replace(int old_folder, const char* old_name, int new_folder, const char* new_name);
int rename_exchange(const char* one, const char* other);

// The same pipe, with flags of its own. Fails where a descriptor can only be copied.
Result<UniqueFd> reopen_pipe(int fd, int flags);

// No core file, and no debugger for other processes of the same user.
Result<> keep_memory_private();

// The processors that this process may run on.
std::uint64_t usable_cpus();

}  // namespace lanekeep
