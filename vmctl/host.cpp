#include "vmctl/host.hpp"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"

namespace lanekeep::vm {
namespace {

// An account of its own, since every other process of `nobody` could read the VM's disk and key.
constexpr const char* kOwnAccount = "lanekeep-vm";

Result<std::string> require_program(std::string_view name, std::string_view packages) {
  if (const auto found = find_program(name, variable("PATH")))
    return path_join(TRY(current_folder()), *found);
  return fail("a VM needs ", name, ", which is not on PATH; run: sudo apt-get install ", packages);
}

Result<std::string> find_limactl(const Install& install) {
  const auto found = find_program("limactl", concat(variable("PATH"), ':', install.libexec("")));
  if (found) return real_path(*found);
  return fail(
      "a VM needs Lima, and limactl is not on PATH; install Lima 2.0 or later "
      "(https://lima-vm.io/docs/installation/)");
}

Result<> add_own_account(const Notify& notify) {
  const auto added = output_of({.argv = {"useradd", "--system", "--user-group", "--no-create-home",
                                         "--home-dir", "/nonexistent", "--shell", "/bin/false", kOwnAccount},
                                .environment = Environment{{"PATH", "/usr/sbin:/sbin:/usr/bin:/bin"}}});
  if (added) notify({concat("added the system account ", kOwnAccount, ", as which root's VMs run")});
  // Another `lane` may have been quicker.
  if (::getpwnam(kOwnAccount) != nullptr) return {};
  return fail("Lima does not run as root, and the account ", kOwnAccount, " cannot be added (",
              added ? "it is not there afterwards" : added.error().message,
              "); name an unprivileged account in LANEKEEP_VM_USER");
}

// A spawned program keeps one group. If the account is in the group of /dev/kvm, that is the one it needs.
gid_t group_for(const std::string& user, gid_t primary) {
  struct stat device {};
  const group* owners = ::stat("/dev/kvm", &device) == 0 ? ::getgrgid(device.st_gid) : nullptr;
  if (owners == nullptr) return primary;
  for (char** member = owners->gr_mem; *member != nullptr; ++member) {
    if (*member == user) return owners->gr_gid;
  }
  return primary;
}

Result<> copy_content(const std::string& source, const std::string& target, mode_t mode) {
  const auto from = TRY(open_file(source, O_RDONLY));
  const auto to = TRY(open_file(target, O_WRONLY | O_CREAT | O_EXCL));
  TRY(for_each_piece(from.get(), source, [&](std::string_view piece) -> Result<> {
    if (!write_all(to.get(), piece)) return fail_errno("cannot copy ", source, " to ", target);
    return {};
  }));
  if (::fchmod(to.get(), mode) != 0) return fail_errno("cannot set the mode of ", target);
  return {};
}

}  // namespace

Result<HostPrograms> find_programs(const Install& install, const image::Architecture& architecture) {
  HostPrograms programs{.limactl = TRY(find_limactl(install)), .lane_qemu = install.libexec("lane-qemu")};
  programs.qemu = TRY(require_program(concat("qemu-system-", architecture.qemu), architecture.qemu_packages));
  programs.search_path = join({parent_of(TRY(require_program("qemu-img", "qemu-utils"))),
                               parent_of(TRY(require_program("ssh", "openssh-client"))), "/usr/bin", "/bin"},
                              ":");
  return programs;
}

Result<Account> vm_account(const Settings& settings, const Notify& notify) {
  if (::geteuid() != 0) return Account{::geteuid(), ::getegid()};
  const auto user = settings.user.empty() ? kOwnAccount : settings.user;
  if (settings.user.empty() && ::getpwnam(kOwnAccount) == nullptr) TRY(add_own_account(notify));
  const passwd* entry = ::getpwnam(user.c_str());
  if (entry == nullptr || entry->pw_uid == 0) {
    return fail("'", user, "' is not an unprivileged account; name one in LANEKEEP_VM_USER, or unset that");
  }
  return Account{entry->pw_uid, group_for(user, entry->pw_gid)};
}

Program run_as(const Account& account, Program program) {
  if (account.uid != ::geteuid()) program.account = account;
  program.folder = "/";
  program.new_session = true;
  program.dies_with_parent = true;
  return program;
}

bool can_reach(const Account& account, const std::string& path) {
  if (account.uid == ::geteuid()) return true;
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return false;
  const int shift = status.st_uid == account.uid ? 6 : (status.st_gid == account.gid ? 3 : 0);
  return (status.st_mode >> shift & S_IXOTH) != 0 && (path == "/" || can_reach(account, parent_of(path)));
}

Result<> share_file(const std::string& source, const std::string& target, mode_t mode) {
  struct stat status {};
  if (::lstat(source.c_str(), &status) == 0 && status.st_mode == (S_IFREG | mode) &&
      ::link(source.c_str(), target.c_str()) == 0) {
    return {};
  }
  return copy_content(source, target, mode);
}

void withhold_inherited_descriptors() {
  const auto open = list_folder("/dev/fd");
  if (!open) {
    for (int fd = STDERR_FILENO + 1, end = ::getdtablesize(); fd < end; ++fd)
      ::fcntl(fd, F_SETFD, FD_CLOEXEC);
    return;
  }
  for (const auto& name : *open) {
    const auto fd = static_cast<int>(parse_number(name).value_or(0));
    if (fd > STDERR_FILENO) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
}

}  // namespace lanekeep::vm
