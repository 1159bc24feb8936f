// One VM, from nothing to booted and sealed, and back to nothing. The caller keeps the registry.
#pragma once

#include "vmctl/image/store.hpp"
#include "vmctl/provider/lima/host.hpp"
#include "vmctl/provider/lima/record.hpp"

namespace lanekeep::vm {

// Fails unless Lima, QEMU and ssh can all use a VM's folder of this name.
Result<> check_folder_name(const std::string& folder);

// Fills in what `record` can know only of a booted VM. After a failure, the caller destroys what there is.
Result<> boot(Record& record, const image::Image& image, const HostPrograms& programs, const Install& install,
              std::chrono::milliseconds patience);

// Ends the VM's processes and removes its folder, in whatever state they are. Safe to repeat.
Result<> destroy(const Record& record);

}  // namespace lanekeep::vm
