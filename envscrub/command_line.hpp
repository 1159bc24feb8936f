// lane-envscrub's command line.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep::envscrub {

// All of `lane-envscrub`. It returns only when it has not become the command.
int run(const Strings& words);

}  // namespace lanekeep::envscrub
