// `lane vm exec`: one command in a running VM.
#pragma once

#include "lane/cli/command.hpp"

namespace lanekeep::vm {

cli::Command exec_command();

}  // namespace lanekeep::vm
