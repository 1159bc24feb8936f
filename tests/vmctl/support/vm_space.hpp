// A workspace in which real VMs run, from one image that all the tests share.
#pragma once

#include <functional>

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// Skips its tests where Lima or QEMU is missing, and fails them there in CI.
class NeedsVm : public ::testing::Test {
 protected:
  void SetUp() override;
};

// The user's own cache, so that the Debian base is built once, with a current image called "test" in it.
const std::string& shared_cache();
std::string real_limactl();

// A repository, and a state folder and a VM folder of its own. Its VMs are small, and go when it does.
class VmSpace : public Workspace {
 public:
  explicit VmSpace(User user = current_user());
  ~VmSpace();

  [[nodiscard]] std::string state() const { return home() + "/state"; }
  [[nodiscard]] std::string vm_folders() const { return root() + "/vms"; }

  // Switches to a cache of its own, which starts with the shared one's Debian base and no image.
  void use_own_cache();
  // Puts a shell script first on PATH, where a VM's account can run it.
  void fake(const std::string& name, const std::string& script);

  // Starts `command`, with its stdout and stderr in the file that `log(name)` reads.
  [[nodiscard]] Child start(const std::string& name, const std::string& command) const;
  [[nodiscard]] std::string log(const std::string& name) const;
  void await_log(const std::string& name, const std::string& text) const;

  // What jq makes of `lane vm list --json`.
  [[nodiscard]] std::string listed(const std::string& filter) const;
  [[nodiscard]] std::string vm_of(const std::string& lane) const;

  // The command lines of the processes that name the folder of the VM `name`, or of any of this space's.
  [[nodiscard]] Strings processes(const std::string& name = "") const;
  // Every process, folder and registry entry of this space's VMs.
  [[nodiscard]] Strings remains() const;
};

// Waits for `condition`. The test ends if that takes minutes.
void await(const std::string& what, const std::function<bool()>& condition);

// Exit 125, and one line on stderr that holds `text`.
::testing::Matcher<Captured> IsRefusedWith(const std::string& text);

}  // namespace lanekeep::test
