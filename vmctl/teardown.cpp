#include "vmctl/teardown.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <csignal>

#include "common/sys/folder.hpp"
#include "vmctl/qemu/process.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::chrono::seconds kTimeToDie{30};

Result<> end_processes(const Entry& entry) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeToDie;
  for (;;) {
    const auto left = processes_serving(entry.layout.folder, entry.account.uid);
    if (left.empty()) return {};
    if (std::chrono::steady_clock::now() >= deadline) {
      return fail("cannot end process ", left[0].pid, " of the VM ", entry.name, "; try `lane reap` later");
    }
    for (const auto& process : left) ::kill(process.pid, SIGKILL);
    ::poll(nullptr, 0, 2);
  }
}

}  // namespace

// Not `limactl delete`: it trusts pid files, fails on a half-made instance, and reports success for a
// damaged one while its QEMU lives on.
Result<> destroy(const Entry& entry, const Notify& notify) {
  const auto& folder = entry.layout.folder;
  struct stat status {};
  if (::lstat(folder.c_str(), &status) == 0 && status.st_uid != ::geteuid()) {
    notify({concat(folder, " belongs to another user, so it is not our VM, and is left alone")});
    return {};
  }
  // Without its lease the VM ends by itself, should this process be killed next.
  ::unlink(entry.layout.lease().c_str());
  // Twice, since Lima may be starting a process, or making a file, at this very moment.
  TRY(end_processes(entry));
  (void)remove_tree(folder);
  TRY(end_processes(entry));
  return remove_tree(folder);
}

}  // namespace lanekeep::vm
