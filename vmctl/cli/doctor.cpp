// `lane doctor`: tries what a lane needs of this machine, and gives a fix for each finding.
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/spawn.hpp"
#include "guard/kernel/features.hpp"
#include "guard/limits/cgroup.hpp"
#include "guard/outer_lane.hpp"
#include "vmctl/cli/guard_commands.hpp"

namespace lanekeep::cli {
namespace {

// A problem stops a lane in place. A note costs only some protection, some speed, or `--vm`.
enum class Grade { kOk, kNote, kProblem };
constexpr std::array<std::string_view, 3> kGradeNames{"ok", "note", "problem"};

struct Finding {
  std::string name;
  Grade grade = Grade::kOk;
  std::string detail;
  std::string fix;
};

constexpr const char* kReinstall = "build or install lanekeep again, with `./dev setup`";

Finding check_namespaces(const guard::Features& features) {
  if (features.has_all_namespaces()) return {"namespaces", Grade::kOk, "user, mount, PID, network and IPC"};
  if (guard::find_outer_lane().value_or(std::nullopt)) {
    return {"namespaces", Grade::kProblem, "this is a lane, in which no other can start",
            "run `lane` outside it"};
  }
  const auto [what, fix] = guard::namespace_shortfall(features);
  return {"namespaces", Grade::kProblem, what, fix};
}

Finding check_landlock(int abi) {
  if (abi < guard::kLandlockRenames) {
    const auto [what, fix] = guard::landlock_shortfall(abi, guard::kLandlockRenames);
    return {"landlock", Grade::kProblem, what, fix};
  }
  if (abi < guard::kLandlockTruncate) {
    return {"landlock", Grade::kNote,
            concat("ABI ", abi, ": lane-guard cannot narrow a command inside a lane"),
            "use Linux 6.2 or later"};
  }
  if (abi < guard::kLandlockSockets) {
    return {"landlock", Grade::kNote,
            concat("ABI ", abi,
                   ": a socket that the host makes in a work tree while its lane runs can be reached"),
            concat("keep servers' sockets out of work trees, or use a kernel with Landlock ABI ",
                   guard::kLandlockSockets)};
  }
  return {"landlock", Grade::kOk, concat("ABI ", abi)};
}

Finding check_seccomp(bool available) {
  if (available) return {"seccomp", Grade::kOk, "filters can be loaded"};
  const auto [what, fix] = guard::seccomp_shortfall();
  return {"seccomp", Grade::kProblem, what, fix};
}

Finding check_limits() {
  const auto delegation = guard::find_delegation();
  if (delegation && delegation->controllers.memory && delegation->controllers.processes) {
    return {"limits", Grade::kOk, "by cgroup v2, in " + delegation->folder};
  }
  return {"limits", Grade::kNote,
          "cgroup v2 is not delegated, so memory and processes are limited by rlimits and sampling",
          "on a machine with systemd and cgroup v2, start `lane` under `systemd-run --user --scope`"};
}

Finding check_install(const Install& install) {
  Strings missing;
  for (const auto& path :
       {install.bin("lane-guard"), install.bin("lane-envscrub"), install.bin("lane-exec"),
        install.bin("lane-evidence"), install.libexec("git"), install.libexec("lane-guest")}) {
    if (::access(path.c_str(), X_OK) != 0) missing.push_back(path);
  }
  if (missing.empty()) return {"install", Grade::kOk, concat("lanekeep ", version(), " in ", install.root)};
  return {"install", Grade::kProblem, "missing: " + join(missing, ", "), kReinstall};
}

Finding check_git() {
  const auto said = output_of({.argv = {"git", "--version"}});
  if (said) return {"git", Grade::kOk, std::string(trim(*said))};
  return {"git", Grade::kProblem, said.error().message, "install git, with `sudo apt-get install git`"};
}

Finding check_state() {
  const auto state = state_folder(current_environment());
  constexpr const char* kFix = "set LANEKEEP_HOME to a folder that you can write";
  if (!state) return {"state", Grade::kProblem, state.error().message, kFix};
  auto existing = *state;
  while (!path_exists(existing)) existing = parent_of(existing);
  if (is_folder(existing) && ::access(existing.c_str(), W_OK | X_OK) == 0)
    return {"state", Grade::kOk, *state};
  return {"state", Grade::kProblem, "cannot write " + existing, kFix};
}

// AppArmor rules on each program by its path, so only running the guard shows that the guard runs.
Finding check_trial(const Install& install) {
  const auto folder = TempFolder::make("/tmp/lane-doctor-");
  if (!folder) return {"trial", Grade::kProblem, folder.error().message, "make /tmp writable"};
  const auto ran = capture({.argv = {install.bin("lane-guard"), "--", "true"}, .folder = folder->path()},
                           {.timeout = std::chrono::seconds(60)});
  if (!ran) return {"trial", Grade::kProblem, ran.error().message, kReinstall};
  if (ran->status == 0) return {"trial", Grade::kOk, "a command ran under the guard"};
  const auto said = trim(ran->err);
  const auto cut = said.find("; ");
  return {"trial", Grade::kProblem, std::string(said.substr(0, cut)),
          cut == std::string_view::npos ? "fix the problems above first" : std::string(said.substr(cut + 2))};
}

Finding check_vm_tools(const Install& install) {
  utsname machine{};
  ::uname(&machine);
  const auto search = concat(parent_of(install.libexec("limactl")), ':', variable("PATH"));
  Strings missing;
  for (const auto& name : Strings{"limactl", concat("qemu-system-", machine.machine), "qemu-img", "ssh"}) {
    if (!find_program(name, search)) missing.push_back(name);
  }
  if (missing.empty()) return {"vm", Grade::kOk, "Lima, QEMU and ssh are installed"};
  return {"vm", Grade::kNote, "`lane run --vm` lacks " + join(missing, ", "),
          "run `./dev setup`, or install Lima, QEMU and OpenSSH"};
}

Finding check_kvm() {
  if (::geteuid() == 0 && path_exists("/dev/kvm")) {
    return {"kvm", Grade::kNote,
            "root's VMs run as lanekeep-vm, and are emulated unless it can open /dev/kvm",
            "add that account to the group that owns /dev/kvm"};
  }
  if (::access("/dev/kvm", R_OK | W_OK) == 0) return {"kvm", Grade::kOk, "/dev/kvm is open to this user"};
  return {"kvm", Grade::kNote, "without KVM a VM is emulated, and much slower",
          path_exists("/dev/kvm")
              ? "run `sudo usermod -aG kvm $USER`, and log in again"
              : "turn on virtualisation in the firmware, or nested virtualisation for this machine"};
}

std::string findings_as_text(const std::vector<Finding>& findings) {
  constexpr std::size_t kGradeWidth = 9;
  constexpr std::size_t kIndent = 21;
  std::string text;
  for (const auto& [name, grade, detail, fix] : findings) {
    std::string line(kGradeNames.at(static_cast<std::size_t>(grade)));
    line.resize(kGradeWidth, ' ');
    (line += name).resize(kIndent, ' ');
    text += concat(line, printable(detail), '\n');
    if (!fix.empty()) text += concat(std::string(kIndent, ' '), "fix: ", printable(fix), '\n');
  }
  return text;
}

std::string findings_as_json(const std::vector<Finding>& findings, bool ready) {
  Strings rows;
  for (const auto& [name, grade, detail, fix] : findings) {
    rows.push_back(concat(R"({"name":)", json_quote(name), R"(,"status":)",
                          json_quote(kGradeNames.at(static_cast<std::size_t>(grade))), R"(,"detail":)",
                          json_quote(detail), R"(,"fix":)", json_quote(fix), '}'));
  }
  return concat(R"({"version":1,"ready":)", ready ? "true" : "false", R"(,"checks":[)", join(rows, ","),
                "]}\n");
}

Result<int> run_doctor(const Arguments& arguments) {
  const auto install = TRY(this_install());
  const auto features = guard::probed_features();
  const std::vector findings{check_install(install),
                             check_git(),
                             check_state(),
                             check_namespaces(features),
                             check_landlock(features.landlock),
                             check_seccomp(features.seccomp),
                             check_trial(install),
                             check_limits(),
                             check_vm_tools(install),
                             check_kvm()};
  const bool ready = std::ranges::count(findings, Grade::kProblem, &Finding::grade) == 0;
  print(arguments.has("--json") ? findings_as_json(findings, ready) : findings_as_text(findings));
  return ready ? 0 : 1;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Check that this machine can run lanes, and give a fix for each finding",
          .example = "lane doctor",
          .options = {{"--json", "", "Print JSON"}},
          .run = run_doctor};
}

}  // namespace lanekeep::cli
