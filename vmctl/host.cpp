#include "vmctl/host.hpp"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/host/advice.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"

namespace lanekeep::vm {
namespace {

// An account of its own, since every other process of `nobody` could read the VM's disk and key.
constexpr const char* kOwnAccount = "lanekeep-vm";

Result<std::string> require_program(std::string_view name, std::string_view debian,
                                    std::string_view homebrew) {
  if (const auto found = find_program(name, variable("PATH")))
    return path_join(TRY(current_folder()), *found);
  return fail("a VM needs ", name, ", which is not on PATH; ", how_to_install(debian, homebrew));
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

std::string firmware_of(const std::string& qemu, const image::Architecture& architecture,
                        const std::string& home) {
  if (architecture.debian == "amd64") return {};  // It boots from QEMU's BIOS.
  const auto real = real_path(qemu).value_or(qemu);
  for (const auto& prefix : {home + "/.local", parent_of(parent_of(qemu)), parent_of(parent_of(real))}) {
    if (const auto file = real_path(concat(prefix, "/share/qemu/edk2-", architecture.qemu, "-code.fd")))
      return *file;
  }
  return {};
}

Result<HostPrograms> find_programs(const Install& install, const image::Architecture& architecture,
                                   const Settings& settings) {
  HostPrograms programs{
      .limactl = TRY(find_limactl(install)), .vz = settings.vz, .lane_qemu = install.libexec("lane-qemu")};
  Strings folders;
  if (settings.vz) {
    const auto sandbox = find_program("sandbox-exec", variable("PATH") + ":/usr/bin");
    if (!sandbox)
      return fail("vz runs only on a Mac, whose sandbox-exec seals it; unset LANEKEEP_VM_TYPE, to use QEMU");
    if (!image::is_native(architecture))
      return fail("vz cannot emulate ", architecture.debian, "; unset LANEKEEP_VM_TYPE, to use QEMU");
    programs.qemu = path_join(TRY(current_folder()), *sandbox);
  } else {
    programs.qemu =
        TRY(require_program(concat("qemu-system-", architecture.qemu), architecture.qemu_packages, "qemu"));
    programs.firmware = firmware_of(programs.qemu, architecture, variable("HOME"));
    folders.push_back(parent_of(TRY(require_program("qemu-img", "qemu-utils", "qemu"))));
  }
  folders.push_back(parent_of(TRY(require_program("ssh", "openssh-client", "openssh"))));
  // On a Mac, Lima asks /usr/sbin/sysctl which processor QEMU must not pass through.
  programs.search_path = join(folders, ":") + ":/usr/bin:/bin:/usr/sbin:/sbin";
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
