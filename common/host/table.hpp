// Rows of text as aligned columns.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep {

// One line a row, with the columns aligned, and safe for a terminal.
std::string format_table(const std::vector<Strings>& rows);

}  // namespace lanekeep
