// The command's variables, adjusted to what its view holds.
#pragma once

#include "guard/view/layout.hpp"

namespace lanekeep::guard {

struct PrivateFolders {
  std::string home;
  std::string temp;
};

// The request's PATH, behind its `path_first`.
std::string search_path(const Request& request);

Environment lane_environment(const Request& request, const Layout& layout, const PrivateFolders& folders);

}  // namespace lanekeep::guard
