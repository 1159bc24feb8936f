// What is to be said of `lane` as a whole, for its --help, its man page and the reference pages.
#pragma once

#include "lane/cli/command.hpp"

namespace lanekeep::cli {

usage::Manual manual_of(const std::vector<Command>& commands);

// Every variable that lanekeep reads or sets under a name of its own. A test holds this against the source.
// A name that ends in * stands for a family.
std::vector<usage::Variables> documented_variables();

}  // namespace lanekeep::cli
