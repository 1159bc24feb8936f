// `lane vm exec`: one command of the operator's, in a running VM.
#pragma once

#include "vmctl/cli/command.hpp"

namespace lanekeep::vm {

cli::Command exec_command();

// How much of `bytes` to pass on as text now: all but a UTF-8 character whose end has yet to come.
std::size_t whole_characters(std::string_view bytes);

}  // namespace lanekeep::vm
