#include "vmctl/provider/lima/lima.hpp"
#include "vmctl/provider/local/local.hpp"
#include "vmctl/run/run.hpp"

namespace lanekeep::run {

Result<std::unique_ptr<provider::Provider>> provider_for(const Task& task) {
  vm::reap_at_start();
  if (task.place != registry::Place::kVm) return provider::make_local_provider();
  TRY(vm::check_ready({.boundary = task.policy.boundary}));
  return provider::make_lima_provider();
}

}  // namespace lanekeep::run
