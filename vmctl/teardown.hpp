// One VM, back to nothing. The caller keeps the registry.
#pragma once

#include "vmctl/record.hpp"

namespace lanekeep::vm {

// Ends the VM's processes and removes its folder, in whatever state they are. Safe to repeat.
Result<> destroy(const Record& record);

}  // namespace lanekeep::vm
