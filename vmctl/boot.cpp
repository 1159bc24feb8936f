#include "vmctl/boot.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>

#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "vmctl/instance.hpp"
#include "vmctl/post_mortem.hpp"
#include "vmctl/qemu/process.hpp"
#include "vmctl/qemu/seal.hpp"
#include "vmctl/qemu/vz_seal.hpp"
#include "vmctl/seal_check.hpp"
#include "vmctl/teardown.hpp"

namespace lanekeep::vm {
namespace {

// A socket's path has at most 103 bytes on a Mac, and Lima and ssh add up to 40 to the folder's.
constexpr std::size_t kLongestFolder = 63;
constexpr int kBootTickMilliseconds = 25;

Result<> make_folder_for(const std::string& path, uid_t user, gid_t group, mode_t mode) {
  // mkdir fails on whatever is there already, so nobody can have prepared the place.
  if (::mkdir(path.c_str(), 0700) != 0 || ::chown(path.c_str(), user, group) != 0 ||
      ::chmod(path.c_str(), mode) != 0) {
    return fail_errno("cannot make ", path);
  }
  return {};
}

class Boot {
 public:
  Boot(Entry& entry, HostPrograms programs, std::chrono::milliseconds patience, std::string owner)
      : record_(entry),
        layout_(entry.layout),
        programs_(std::move(programs)),
        patience_(patience),
        owner_(std::move(owner)) {}

  Result<> run(const image::Image& image, const Install& install) {
    TRY(furnish(image));
    choose_accelerator(image.architecture);
    TRY(create(TRY(read_file(install.share("image/lima.yaml"))), image.architecture));
    TRY(start());
    return check_seal(record_, patience_);
  }

 private:
  // Puts all that the account needs where it can reach it: the install and the cache may be under /root.
  Result<> furnish(const image::Image& image) {
    const auto& account = record_.account;
    const bool apart = account.uid != ::geteuid();
    TRY(make_folder_for(layout_.folder, ::geteuid(), account.gid, apart ? 0710 : 0700));
    TRY(write_file_atomic(layout_.lease(), encode(record_.lease), 0644));
    TRY(make_folder_for(layout_.home(), account.uid, account.gid, 0700));
    for (const auto& folder : {layout_.image(), layout_.programs()}) {
      TRY(make_folder_for(folder, ::geteuid(), account.gid, 0750));
    }
    for (auto* program : {&programs_.limactl, &programs_.lane_qemu}) {
      const auto copy = path_join(layout_.programs(), name_of(*program));
      if (program == &programs_.limactl && can_reach(account, *program)) continue;
      TRY(share_file(std::exchange(*program, copy), copy, 0755));
    }
    if (const auto& firmware = programs_.firmware; !firmware.empty()) {
      for (const auto& folder : {parent_of(layout_.firmware()), layout_.firmware()})
        TRY(make_folder_for(folder, ::geteuid(), account.gid, 0750));
      TRY(share_file(firmware, concat(layout_.firmware(), "/edk2-", image.architecture.qemu, "-code.fd"),
                     0644));
    }
    for (const auto* file : image::kImageFiles) {
      const auto source = path_join(image.folder, file);
      if (!path_exists(source)) return image::verify(image, image.folder);
      TRY(share_file(source, path_join(layout_.image(), file), 0644));
    }
    // These are the files that Lima is given, whatever becomes of the cache meanwhile.
    return image::verify(image, layout_.image());
  }

  void choose_accelerator(const image::Architecture& architecture) {
    const Program probe{.argv = {programs_.lane_qemu, "--can-use-kvm"}};
    record_.emulated =
        !record_.vz && (!image::is_native(architecture) || !output_of(run_as(record_.account, probe)));
    qemu_variable_ = "QEMU_SYSTEM_" + to_upper(architecture.qemu);
  }

  // Lima gets none of our variables, so it has no proxy, key or home of the user's to pass on.
  [[nodiscard]] Program limactl(Strings argv) const {
    argv.insert(argv.begin(), {programs_.limactl, "--tty=false"});
    Environment environment{{"PATH", programs_.search_path},
                            {"HOME", layout_.home()},
                            {"LIMA_HOME", layout_.home()},
                            {"TMPDIR", layout_.home()},
                            {qemu_variable_, programs_.lane_qemu},
                            {kFolderVariable, layout_.folder},
                            {kProgramVariable, programs_.qemu},
                            {kAcceleratorVariable, record_.emulated ? "tcg" : host_hypervisor().accelerator}};
    // Go's own resolver sends each query itself, and so meets the seal.
    if (record_.vz) environment["GODEBUG"] = "netdns=go";
    return run_as(record_.account, {.argv = std::move(argv), .environment = environment});
  }

  // With vz there is no QEMU for lane-qemu to stand in for, so it keeps Lima itself, and outlives us.
  [[nodiscard]] Program starting() const {
    if (!record_.vz)
      return limactl({"start", "--timeout", concat(patience_.count() * 2, "ms"), kInstanceName});
    auto program = limactl({"start", "--foreground", kInstanceName});
    program.argv.insert(program.argv.begin(), {programs_.lane_qemu, "--keep-vz", concat(record_.ssh_port)});
    program.dies_with_parent = false;
    return program;
  }

  Result<std::string> ask_lima(const Strings& words) const {
    TRY(check_still_wanted(owner_));
    auto ran = TRY(capture(limactl(words), {.timeout = patience_}));
    if (ran.status == 0) return std::move(ran.out);
    const auto cause = cause_in_lima_log(ran.err);
    return fail("limactl ", words[0], " failed: ", cause.empty() ? trim(ran.err).substr(0, 300) : cause);
  }

  Result<> create(const std::string& lima_template, const image::Architecture& architecture) {
    withhold_inherited_descriptors();
    record_.lima_version = TRY(check_lima_version(TRY(ask_lima({"--version"}))));
    // The sandbox's profile has to name the port, so Lima cannot be left to choose it.
    if (record_.vz) record_.ssh_port = TRY(open_on_loopback(SOCK_STREAM)).port;
    TRY(write_file_atomic(layout_.lima_template(), fill_template(lima_template, record_, architecture),
                          0644));
    TRY(ask_lima({"create", "--name", kInstanceName, layout_.lima_template()}));
    return check_instance(TRY(ask_lima({"list", "--json"})), record_.vz ? "vz" : "qemu");
  }

  // Lima looks at the guest only every ten seconds, so we read the console instead of waiting for it.
  // Its host agent and QEMU go on when `limactl start` is gone.
  Result<> start() {
    const auto log = TRY(open_file(layout_.start_log(), O_WRONLY | O_CREAT | O_APPEND));
    auto program = starting();
    program.streams = {-1, log.get(), log.get()};
    auto starter = TRY(spawn(program));
    const auto deadline = std::chrono::steady_clock::now() + patience_;
    for (;;) {
      TRY(check_still_wanted(owner_));
      int status = 0;
      if (starter.pid() != 0 && ::waitpid(starter.pid(), &status, WNOHANG) > 0) starter.release();
      const auto console = console_of(layout_);
      if (record_.qemu.empty() && (!console.empty() || starter.pid() == 0)) find_qemu();
      const bool vz_failed = record_.vz && (starter.pid() == 0 || !panic_in(console).empty());
      if (status != 0 || vz_failed || has_ended(record_.qemu)) return tl::unexpected(boot_failure(layout_));
      if (const auto key = host_key_in(console); !key.empty() && !record_.qemu.empty()) {
        if (record_.vz) starter.release();
        TRY(remove_tree(layout_.image()));  // Lima has its own copy.
        return write_file_atomic(layout_.known_hosts(), concat("guest ", key, '\n'), 0644);
      }
      if (std::chrono::steady_clock::now() >= deadline) {
        return fail("the VM did not boot within ", format_duration(patience_),
                    "; allow it longer with LANEKEEP_VM_BOOT_TIMEOUT");
      }
      ::poll(nullptr, 0, kBootTickMilliseconds);
    }
  }

  void find_qemu() {
    if (const auto qemu = qemu_of(record_)) {
      record_.qemu = token_of(qemu->pid).value_or("");
      if (!record_.vz) record_.ssh_port = ssh_port_in(qemu->argv);
    }
  }

  Entry& record_;
  Layout layout_;
  HostPrograms programs_;
  std::chrono::milliseconds patience_;
  std::string owner_;
  std::string qemu_variable_;
};

}  // namespace

Result<> check_folder_name(const std::string& folder) {
  const bool plain = std::ranges::all_of(folder, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  });
  if (plain && folder.size() <= kLongestFolder) return {};
  return fail("a VM cannot live in ", folder, ": its sockets need a path of at most ", kLongestFolder,
              " letters, digits, dots and dashes; set LANEKEEP_VM_FOLDER to such a folder");
}

Result<> check_still_wanted(const std::string& owner) {
  TRY(interruption::check());
  if (has_ended(owner))
    return tl::unexpected(Error{"the process that was to own the VM has ended", ECANCELED});
  return {};
}

Result<> boot(Entry& entry, const Blueprint& blueprint, const Install& install,
              std::chrono::milliseconds patience, const std::string& owner, const Notify& notify) {
  const auto attempt = [&] {
    return Boot(entry, blueprint.programs, patience, owner).run(blueprint.image, install);
  };
  auto booted = attempt();
  if (booted || booted.error().code != EAGAIN) return booted;
  notify({booted.error().message + "; trying once more", Tone::kWarning});
  TRY(destroy(entry, notify));
  entry.qemu.clear();
  return attempt();
}

void remark_on(const Entry& entry, const image::Image& image, const Notify& notify) {
  const auto warn = [&](const std::string& remark) { notify({remark, Tone::kWarning}); };
  if (!image::is_native(image.architecture)) {
    warn(concat("the VM is emulated, and so slow: its image is for ", image.architecture.debian));
  } else if (entry.emulated) {
    const passwd* user = ::getpwuid(entry.account.uid);
    warn(concat("the VM is emulated, and so slow: the account ",
                user != nullptr ? user->pw_name : concat(entry.account.uid), ' ', host_hypervisor().lack));
  }
  const Size defaults;
  constexpr std::uint64_t kRounding = 1 << 20;
  const auto& [wanted, size] = std::tie(entry.wanted, entry.size);
  if ((wanted.cpus != defaults.cpus && size.cpus < wanted.cpus) ||
      (wanted.memory != defaults.memory && size.memory + kRounding <= wanted.memory) ||
      (wanted.disk != defaults.disk && size.disk + kRounding <= wanted.disk)) {
    warn(concat("this host cannot give all that was asked for, so the VM has ", describe(size)));
  }
}

}  // namespace lanekeep::vm
