// Waiting until what was written is on the disk.
#pragma once

#include <set>

#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {

// The content of the files and folders at `paths`. Symlinks and paths that are gone are passed over.
Result<> flush(const Tree& tree, const std::set<std::string>& paths);

// All of the file system that holds the open file. Returns as a system call does.
int flush_file_system(int fd);

}  // namespace lanekeep::transfer
