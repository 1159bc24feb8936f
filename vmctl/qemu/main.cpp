// lane-qemu QEMU-ARGUMENT...   what Lima runs in place of QEMU
// lane-qemu --can-use-kvm      exits 0 if this account can use KVM, or a Mac's hypervisor
// lane-qemu --keep-vz PORT COMMAND...   runs a Lima that uses vz, sealed, in the same way as QEMU
// lane-qemu --if-confined COMMAND...    becomes COMMAND, once it has found that seal to hold
//
// It seals QEMU's network and stays as its parent, so that the VM ends with its lease though no `lane` is
// alive and whatever guest root does. QEMU does not outlive it.
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "common/sys/spawn.hpp"
#include "common/sys/system.hpp"
#include "vmctl/qemu/kernel.hpp"
#include "vmctl/qemu/layout.hpp"
#include "vmctl/qemu/lease.hpp"
#include "vmctl/qemu/seal.hpp"
#include "vmctl/qemu/vz_seal.hpp"

namespace lanekeep::vm {
namespace {

constexpr int kTickMilliseconds = 200;
constexpr off_t kLongestConsoleLog = 4 << 20;

std::string reason_to_end(const Layout& layout) {
  const auto text = read_file(layout.lease());
  if (!text) return "its lease is gone";
  const auto lease = decode_lease(*text);
  return lease ? lapse_of(*lease) : lease.error().message;
}

// Lima never caps these, and guest root can write to them without end.
void cap(const Strings& logs) {
  for (const auto& log : logs) {
    struct stat status {};
    if (::stat(log.c_str(), &status) == 0 && status.st_size > kLongestConsoleLog) (void)write_file(log, "");
  }
}

Result<int> become(const Strings& argv) {
  ::execv(argv[0].c_str(), to_pointers(argv).data());
  return fail_errno("cannot run ", argv[0]);
}

Result<int> keep(const Strings& argv, const Strings& logs, const Layout& layout) {
  auto qemu = TRY(spawn({.argv = argv, .dies_with_parent = true}));
  for (;;) {
    int status = 0;
    if (::waitpid(qemu.pid(), &status, WNOHANG) == qemu.pid()) {
      qemu.release();
      return shell_status(status);
    }
    if (const auto reason = reason_to_end(layout); !reason.empty()) {
      (void)write_file(layout.ending(), reason);
      qemu.signal(SIGKILL);
      // The disks hold the repository, and all the space. The next `lane reap` removes the rest.
      for (const auto* disk : {"diffdisk", "basedisk", "disk"}) ::unlink(layout.instance(disk).c_str());
      return qemu.wait();
    }
    cap(logs);
    ::poll(nullptr, 0, kTickMilliseconds);
  }
}

Result<int> run(const Strings& arguments) {
  if (arguments == Strings{"--can-use-kvm"}) return can_use_hypervisor() ? 0 : 1;
  const Layout layout{variable(kFolderVariable)};
  Strings argv{variable(kProgramVariable)};
  if (layout.folder.empty() || argv[0].empty()) return fail("only `lane` can start a lanekeep VM");
  if (arguments.size() > 1 && arguments[0] == "--if-confined") {
    TRY(check_confined());
    return become({arguments.begin() + 1, arguments.end()});
  }
  if (arguments.size() > 2 && arguments[0] == "--keep-vz") {
    const auto port = static_cast<std::uint16_t>(parse_number(arguments[1]).value_or(0));
    argv.insert(argv.end(), {"-p", vz_profile(port), TRY(own_program_path()), "--if-confined"});
    argv.insert(argv.end(), arguments.begin() + 2, arguments.end());
    return keep(argv, {layout.vz_console_log()}, layout);
  }
  if (is_inquiry(arguments)) {
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    return become(argv);
  }
  for (auto& word : TRY(sealed(arguments, variable(kAcceleratorVariable)))) argv.push_back(std::move(word));
  return keep(argv, console_logs_in(argv), layout);
}

}  // namespace
}  // namespace lanekeep::vm

int main(int argc, char** argv) {
  const auto status = lanekeep::vm::run({argv + 1, argv + argc});
  if (status) return *status;
  lanekeep::print_error("lane-qemu: " + status.error().message + '\n');
  return 125;
}
