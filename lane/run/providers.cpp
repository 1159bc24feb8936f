#include "lane/machine/lima/lima.hpp"
#include "lane/machine/local/local.hpp"
#include "lane/run/run.hpp"

namespace lanekeep::run {
namespace {

// These commands run on the host wherever the lane is.
Result<> check_keyed_commands(const broker::Rules& rules) {
  for (const auto& secret : rules.secrets) {
    if (secret.commands.empty() || provider::has_guard()) continue;
    return fail("the commands that are given ", secret.name,
                " run on the host under the guard, which needs Linux; ",
                "give the key an upstream instead, or leave it out");
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<provider::Provider>> provider_for(const Task& task) {
  vm::reap_at_start();
  if (task.policy.containers && task.place != registry::Place::kVm) {
    return fail(
        "containers need a VM, since an engine on this machine would be a way out of the lane; add --vm");
  }
  if (task.place != registry::Place::kVm) return provider::make_local_provider();
  TRY(check_keyed_commands(task.policy.broker));
  TRY(check_keyed_commands(task.policy.setup_broker));
  const image::Needs needs{.containers = task.policy.containers};
  TRY(vm::check_ready({.boundary = task.policy.boundary}, {}, needs));
  return provider::make_lima_provider({}, needs);
}

}  // namespace lanekeep::run
