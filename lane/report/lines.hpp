// Reading a file line by line in constant memory, however long its lines are.
#pragma once

#include <functional>

#include "common/sys/result.hpp"

namespace lanekeep::report {

// A line with its newline, or a part of a very long one. A part splits no UTF-8 character, and a line's first
// part is long enough for any header of a patch.
struct LinePart {
  std::string_view text;
  bool starts = true;
  bool ends = true;
};

Result<> for_each_line(const std::string& path, const std::function<Result<>(const LinePart&)>& sink);

}  // namespace lanekeep::report
