// What every kernel can do, and POSIX has no name for.
#pragma once

#include <cstdint>
#include <string>

#include "common/sys/result.hpp"

namespace lanekeep {

// The running program's file, with no symlink in its path.
Result<std::string> own_program_path();

// As renameat(2). Where the file system cannot do it, errno is ENOTSUP.
int rename_no_replace(int old_folder, const char* old_name, int new_folder, const char* new_name);
int rename_exchange(const char* one, const char* other);

// No core file, and no debugger for other processes of the same user.
Result<> keep_memory_private();

// The processors that this process may run on.
std::uint64_t usable_cpus();

}  // namespace lanekeep
