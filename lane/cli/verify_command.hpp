// lane verify, which is listed with the gates' commands.
#pragma once

#include "lane/cli/command.hpp"

namespace lanekeep::cli {

Command verify_command();

}  // namespace lanekeep::cli
