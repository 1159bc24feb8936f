// Globs and paths that count from the repository's root wherever they are typed. In a subfolder that can
// surprise: `--own .` owns everything, while `--hide .` means the subfolder.
#pragma once

#include "lane/cli/command.hpp"

namespace lanekeep::cli {

enum class Typed { kGlobs, kPaths };

// Warns of each value of `flag` that could also be meant from the current folder, with both spellings. At a
// terminal it then asks, and fails unless the root is confirmed. `repository` is the common git folder of the
// repository that the values are for; in a folder of any other they can mean only one thing.
Result<> confirm_meant_from_root(const Arguments& arguments, std::string_view flag, Typed typed,
                                 const std::string& repository);

}  // namespace lanekeep::cli
