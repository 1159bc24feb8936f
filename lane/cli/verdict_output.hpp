// How the commands that end in a verdict give their result.
#pragma once

#include "lane/cli/command.hpp"
#include "lane/run/lane_run.hpp"

namespace lanekeep::cli {

// Where another lane is in the way, the string gets its name.
using LaneWork = Result<run::Ended> (*)(const Arguments&, std::string&);

// Exits as the lane does. Under --json, prints the manifest, or why there is none.
std::function<Result<int>(const Arguments&)> reporting(LaneWork work);

}  // namespace lanekeep::cli
