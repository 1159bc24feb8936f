// A Lima VM as a machine.
#pragma once

#include "lane/machine/machine.hpp"
#include "vmctl/guest.hpp"

namespace lanekeep::machine {

// A VM of the lane's own, which goes when it does. Fails where there is no Lima, QEMU or image.
Result<std::unique_ptr<Machine>> new_vm(const std::string& image, const Needs& needs, const Notify& notify);

// A VM that the operator has made and filled, and which stays. It takes each plan as it is given.
Result<std::unique_ptr<Machine>> running_vm(const std::string& name, vm::GuestUser user,
                                            const Notify& notify);

// Removes the VMs that nothing needs any more. Next to free where there never was one.
void reap_vms(const Notify& notify);

}  // namespace lanekeep::machine
