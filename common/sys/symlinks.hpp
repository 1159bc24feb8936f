// Following a path as the kernel would.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep {

// Each symlink on the way to `path`, and then its end. Whoever can write one of them decides what is read.
// `path` is absolute, and need not exist.
Strings way_to(const std::string& path);

}  // namespace lanekeep
