#include "lane/machine/machine.hpp"

#include "lane/machine/lima/lima.hpp"
#include "lane/machine/local/local.hpp"

namespace lanekeep::machine {

Result<std::unique_ptr<Machine>> choose(registry::Place place, const Needs& needs, const Notify& notify) {
  reap_vms(notify);
  if (place == registry::Place::kVm) return new_vm(needs, notify);
  if (needs.containers) {
    return fail(
        "containers need a VM, since an engine on this machine would be a way out of the lane; add --vm");
  }
  return this_machine();
}

}  // namespace lanekeep::machine
