// The lock file: each Debian package in an image, with its version and the digest of its .deb.
#pragma once

#include <map>
#include <string>

#include "common/sys/result.hpp"

namespace lanekeep::image {

struct Pin {
  std::string version;
  std::string digest;
  bool operator==(const Pin&) const = default;
};

using PackageLock = std::map<std::string, Pin>;

bool is_package_name(std::string_view name);

// Lines of "NAME VERSION DIGEST", after an optional "lanekeep-lock 1". Comments start with #.
Result<PackageLock> parse_lock(std::string_view text);
Result<PackageLock> read_lock(const std::string& path);
std::string format_lock(const PackageLock& lock);

// One phrase for each package that differs; empty when the two agree.
Strings drift(const PackageLock& locked, const PackageLock& found);

// apt preferences that choose the locked versions wherever the mirror still has them.
std::string apt_pins(const PackageLock& lock);

}  // namespace lanekeep::image
