// One VM, from nothing to booted and sealed. The caller keeps the ledger.
#pragma once

#include "common/host/notice.hpp"
#include "image/builder/store.hpp"
#include "vmctl/entry.hpp"
#include "vmctl/host.hpp"

namespace lanekeep::vm {

// What to boot, and the means to. Making one leaves nothing behind, and finds all that is missing.
struct Blueprint {
  image::Image image;
  HostPrograms programs;
  Account account;
  Size wanted;
  Size size;
};

// Fails unless Lima, QEMU and ssh can all use a VM's folder of this name.
Result<> check_folder_name(const std::string& folder);

// Fails once we are interrupted, or the process that the VM is for has ended. An empty `owner` never does.
Result<> check_still_wanted(const std::string& owner);

// Fills in what `entry` can know only of a booted VM. After a failure, the caller destroys what there is.
Result<> boot(Entry& entry, const Blueprint& blueprint, const Install& install,
              std::chrono::milliseconds patience, const std::string& owner, const Notify& notify);

// Warns that a new VM is emulated, or smaller than was asked for.
void remark_on(const Entry& entry, const image::Image& image, const Notify& notify);

}  // namespace lanekeep::vm
