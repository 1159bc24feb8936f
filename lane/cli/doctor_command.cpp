// `lane doctor`: tries what a lane needs of this machine, and gives a fix for each diagnosis.
#include <algorithm>
#include <array>

#include "common/git/host_git.hpp"
#include "common/git/repository.hpp"
#include "common/host/advice.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/json.hpp"
#include "image/builder/base.hpp"
#include "image/builder/disk.hpp"
#include "image/builder/layer.hpp"
#include "lane/cli/commands.hpp"
#include "lane/machine/local/local.hpp"
#include "vmctl/qemu/kernel.hpp"
#include "vmctl/settings.hpp"

namespace lanekeep::cli {
namespace {

constexpr std::array<std::string_view, 3> kGradeNames{"ok", "note", "problem"};

Diagnosis check_install(const Install& install) {
  const auto guest = image::guest_tools(install, image::kHostArchitecture);
  if (!guest) return problem_in("install", guest.error().message, kReinstall);
  Strings paths{install.bin("lane-evidence")};
  for (const auto* tool : image::kGuestTools) paths.push_back(path_join(guest->root, tool));
  Strings missing;
  for (const auto& path : paths) {
    if (::access(path.c_str(), X_OK) != 0) missing.push_back(path);
  }
  if (missing.empty()) return {"install", Grade::kOk, concat("lanekeep ", version(), " in ", install.root)};
  return {"install", Grade::kProblem, "missing: " + join(missing, ", "), kReinstall};
}

Diagnosis check_git() {
  Strings writable;
  if (const auto here = git::find_repository(".")) writable.push_back(here->worktree);
  const auto said = git::HostGit::open("/dev/null", writable, git::HostGit::Obeys::kRepository)
                        .and_then([](const git::HostGit& git) { return git.output({{"version"}}); });
  // The host would make do with the system's, but a lane's own git is the one on PATH.
  if (said && find_program("git", variable("PATH"))) return {"git", Grade::kOk, std::string(trim(*said))};
  return {"git", Grade::kProblem, said ? "there is no git on PATH" : said.error().message,
          "install git, with `sudo apt-get install git`"};
}

Diagnosis check_state() {
  const auto state = state_folder(current_environment());
  constexpr const char* kFix = "set LANEKEEP_HOME to a folder that you can write";
  if (!state) return {"state", Grade::kProblem, state.error().message, kFix};
  auto existing = *state;
  while (!path_exists(existing)) existing = parent_of(existing);
  if (is_folder(existing) && ::access(existing.c_str(), W_OK | X_OK) == 0)
    return {"state", Grade::kOk, *state};
  return {"state", Grade::kProblem, "cannot write " + existing, kFix};
}

std::string first_engine() {
  for (const auto* engine : {"docker", "podman"}) {
    if (find_program(engine, variable("PATH"))) return engine;
  }
  return {};
}

Strings missing_vm_tools(const Install& install, bool vz) {
  const auto search = concat(parent_of(install.libexec("limactl")), ':', variable("PATH"));
  Strings needed{"limactl", concat("qemu-system-", image::kHostArchitecture.qemu), "qemu-img", "ssh"};
  if (vz) needed = {"limactl", "sandbox-exec", "ssh"};
  std::erase_if(needed, [&](const std::string& name) { return find_program(name, search).has_value(); });
  return needed;
}

Diagnosis check_vm_tools(const Install& install) {
  const auto settings = vm::read_settings(current_environment());
  // Where there is no guard, a lane needs a VM or a container.
  const auto grade = machine::has_guard() || !first_engine().empty() ? Grade::kNote : Grade::kProblem;
  if (!settings) return {"vm", grade, settings.error().message, "correct that variable, or unset it"};
  const auto missing = missing_vm_tools(install, settings->vz);
  if (missing.empty())
    return {"vm", Grade::kOk,
            settings->vz ? "Lima and ssh are installed, for vz" : "Lima, QEMU and ssh are installed"};
  const auto* fix =
      machine::has_guard()
          ? "install Lima 2.0 or later (https://lima-vm.io/docs/installation/), QEMU and OpenSSH"
          : "run: brew install lima qemu";
  if (std::ranges::count(missing, "sandbox-exec") > 0) fix = "vz needs a Mac, so unset LANEKEEP_VM_TYPE";
  return {"vm", grade, "`lane run --vm` lacks " + join(missing, ", "), fix};
}

Diagnosis check_engine() {
  if (const auto engine = first_engine(); !engine.empty())
    return {"engine", Grade::kOk, concat(engine, " is installed, for `lane run --on ", engine, '`')};
  return {"engine", Grade::kNote, "`lane run --on docker` and `--on podman` lack their engine",
          "install Docker, or " + how_to_install("podman", "podman && podman machine init --now")};
}

Diagnosis check_image_tools() {
  const auto able = image::check_disk_programs().and_then(image::engine_for_base);
  if (!able) {
    auto diagnosis = problem_in("images", able.error().message, kReinstall);
    diagnosis.grade = Grade::kNote;
    return diagnosis;
  }
  if (!find_program("skopeo", variable("PATH")))
    return {"images", Grade::kNote, "`lane image build --from` lacks skopeo",
            how_to_install("skopeo", "skopeo")};
  return {"images", Grade::kOk,
          concat("`lane image build` has its tools", able->empty() ? "" : ", and builds Debian in ", *able)};
}

std::string findings_as_text(const std::vector<Diagnosis>& diagnoses) {
  constexpr std::size_t kGradeWidth = 9;
  constexpr std::size_t kIndent = 21;
  std::string text;
  for (const auto& [name, grade, detail, fix] : diagnoses) {
    std::string line(kGradeNames.at(static_cast<std::size_t>(grade)));
    line.resize(kGradeWidth, ' ');
    (line += name).resize(kIndent, ' ');
    text += concat(line, printable(detail), '\n');
    if (!fix.empty()) text += concat(std::string(kIndent, ' '), "fix: ", printable(fix), '\n');
  }
  return text;
}

std::string findings_as_json(const std::vector<Diagnosis>& diagnoses, bool ready) {
  auto checks = Json::array();
  for (const auto& [name, grade, detail, fix] : diagnoses) {
    checks.push_back({{"name", name},
                      {"status", kGradeNames.at(static_cast<std::size_t>(grade))},
                      {"detail", detail},
                      {"fix", fix}});
  }
  return to_json_text({{"version", 1}, {"ready", ready}, {"checks", checks}}) + '\n';
}

Result<int> run_doctor(const Arguments& arguments) {
  const auto install = TRY(this_install());
  std::vector diagnoses{check_install(install), check_git(), check_state()};
  std::ranges::move(machine::check_local_lanes(install), std::back_inserter(diagnoses));
  diagnoses.insert(diagnoses.end(),
                   {check_vm_tools(install), vm::check_hypervisor(), check_engine(), check_image_tools()});
  const bool ready = std::ranges::count(diagnoses, Grade::kProblem, &Diagnosis::grade) == 0;
  print(arguments.has("--json") ? findings_as_json(diagnoses, ready) : findings_as_text(diagnoses));
  return ready ? 0 : 1;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Check that this machine can run lanes, and give a fix for each finding",
          .example = "lane doctor",
          .options = {kJsonFlag},
          .run = run_doctor};
}

}  // namespace lanekeep::cli
