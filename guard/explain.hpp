// What a lane could do with a path, read from the very view that would be mounted.
#pragma once

#include "guard/guard.hpp"

namespace lanekeep::guard {

enum class Use { kWrite, kRead, kPrivate, kHidden, kUnseen };
std::string_view to_text(Use use);

struct PathRuling {
  std::string path;  // Where the path leads.
  Use use = Use::kUnseen;
  std::string rule;  // The path whose entry decides; empty if none does.
  std::string why;
};

// `path` is absolute, and need not exist.
Result<PathRuling> explain_path(const Request& request, const std::string& path);

}  // namespace lanekeep::guard
