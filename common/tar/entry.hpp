// One member of a tar archive, without its content.
#pragma once

#include <cstdint>
#include <string>

namespace lanekeep::tar {

// The values are tar's type flags.
enum class Kind : char {
  kFile = '0',
  kHardLink = '1',
  kSymlink = '2',
  kDevice = '3',
  kFolder = '5',
  kFifo = '6',
};

struct Entry {
  std::string name;  // Any bytes but NUL.
  Kind kind = Kind::kFile;
  std::uint32_t mode = 0644;  // Permissions, with the setuid, setgid and sticky bits.
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // Seconds since 1970.
  std::string target;         // Of a link.
  std::uint32_t owner = 0;    // Written as the user and the group, and never read.
};

}  // namespace lanekeep::tar
