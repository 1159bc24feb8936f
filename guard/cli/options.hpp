// lane-guard's command line.
//
// guard/cli/ is the program lane-guard. It trusts its flags, which can only narrow a lane that it runs in.
#pragma once

#include <optional>

#include "common/sys/result.hpp"
#include "common/sys/usage.hpp"
#include "common/wire/boundary.hpp"

namespace lanekeep::guard {

struct Options {
  wire::Boundary boundary;  // Its paths are as they were typed.
  bool profile_given = false;
  bool contract = false;
  bool json = false;
  bool help = false;
  bool version = false;
  Strings command;
};

Result<Options> parse_options(const Strings& words);
usage::Manual manual();

}  // namespace lanekeep::guard
