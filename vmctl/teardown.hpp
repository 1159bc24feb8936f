// One VM, back to nothing. The caller keeps the ledger.
#pragma once

#include "common/host/notice.hpp"
#include "vmctl/entry.hpp"

namespace lanekeep::vm {

// Ends the VM's processes and removes its folder, in whatever state they are. Safe to repeat.
Result<> destroy(const Entry& entry, const Notify& notify);

}  // namespace lanekeep::vm
