// What several commands print under --json: a verdict, and a lane's entry in the registry.
#pragma once

#include "lane/cli/command.hpp"
#include "lane/run/lane_run.hpp"

namespace lanekeep::cli {

// Where another lane is in the way, the string gets its name.
using LaneWork = std::function<Result<run::Ended>(const Arguments&, std::string&)>;

// Exits as the lane does. Under --json, prints the manifest, or why there is none.
std::function<Result<int>(const Arguments&)> reporting(LaneWork work);

// As `lane list` and `lane show` give it.
std::string entry_as_json(const registry::Lane& lane);

}  // namespace lanekeep::cli
