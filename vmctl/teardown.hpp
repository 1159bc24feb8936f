// One VM, back to nothing. The caller keeps the ledger.
#pragma once

#include "vmctl/entry.hpp"

namespace lanekeep::vm {

// Ends the VM's processes and removes its folder, in whatever state they are. Safe to repeat.
Result<> destroy(const Entry& entry);

}  // namespace lanekeep::vm
