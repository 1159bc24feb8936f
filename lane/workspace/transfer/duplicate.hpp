// A second name for a file, or where that cannot be, a faithful copy.
#pragma once

#include <set>

#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {

// Makes `to_path` what `from_path` is: a file, a symlink, a FIFO, a socket, or a folder with all that is in
// it. A file gets a hard link, so no byte moves. Across file systems it is copied in constant memory, with
// its access, its time and its holes. Each path that needs flushing is added to `made`.
Result<> duplicate(const Tree& from, const std::string& from_path, const Tree& to, const std::string& to_path,
                   std::set<std::string>& made);

// Gives `to` a copy of `path` that shares no file with it, so that a change to one never reaches the other.
// The folders above it must be there.
Result<> copy_apart(const Tree& from, const Tree& to, const std::string& path);

// Writes the rest of the file `from` to the empty file `to`.
Result<> copy_bytes(int from, int to, const std::string& name_in_errors);

// Both return once the copy is on the disk.
// Gives `folder`, which is made if need be, a copy of `path` under the same name.
Result<> copy_into(const std::string& path, const std::string& folder);
// Makes `target` as `path` is, in one step.
Result<> copy_over(const std::string& path, const std::string& target);

}  // namespace lanekeep::transfer
