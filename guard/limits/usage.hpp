// What a lane is using, as its first process can measure it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace lanekeep::guard {

struct Member {
  pid_t pid = 0;
  std::uint64_t threads = 0;
  std::uint64_t resident = 0;  // Bytes, shared pages included.
};

// Every process below this one.
std::vector<Member> descendants();

// The members' own memory, each shared page counted once. Slower than adding up `resident`.
std::uint64_t memory_of(const std::vector<Member>& members);

struct DiskUse {
  std::uint64_t bytes = 0;
  bool whole = true;  // Whether all of the tree could be seen.
};

// The space that a tree takes up. It follows no symlink.
DiskUse disk_used_by(const std::string& folder);

// The space in use on the whole file system that holds `folder`.
std::uint64_t disk_used_around(const std::string& folder);

}  // namespace lanekeep::guard
