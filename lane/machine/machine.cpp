#include "lane/machine/machine.hpp"

#include "lane/machine/container/client.hpp"
#include "lane/machine/container/container.hpp"
#include "lane/machine/lima/lima.hpp"
#include "lane/machine/local/local.hpp"

namespace lanekeep::machine {

Result<std::unique_ptr<Machine>> choose(Choice& choice, const Needs& needs, const Notify& notify) {
  reap_vms(notify);
  if (choice.kind == Kind::kLima) return new_vm(choice.image, needs, notify);
  if (needs.containers) {
    return fail("containers need a VM, since an engine on this machine would be a way out of the lane; ",
                choice.is_container() ? "use --vm instead" : "add --vm");
  }
  return choice.is_container() ? new_container(choice, needs, notify) : this_machine();
}

Result<Kind> first_that_works(const std::string& image, const std::string& worktree) {
  if (has_guard()) return Kind::kLocal;
  const auto vm = new_vm(image, {}, [](const Notice&) {});
  if (vm) return Kind::kLima;
  Strings reasons{"lima: " + vm.error().message};
  for (const auto kind : {Kind::kDocker, Kind::kPodman}) {
    const auto works = [&]() -> Result<> {
      const auto client = TRY(Client::find({kind}, worktree));
      TRY(client.ask_briefly({"version"}));
      return checked({kind, image}).map([](const Choice&) {});
    }();
    if (works) return kind;
    reasons.push_back(concat(to_text(kind), ": ", works.error().message));
  }
  return fail("a lane needs Linux, and no machine for one is ready (", join(reasons, ". "),
              "); `lane doctor` says what to install");
}

}  // namespace lanekeep::machine
