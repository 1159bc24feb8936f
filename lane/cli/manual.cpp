#include "lane/cli/manual.hpp"

namespace lanekeep::cli {

usage::Manual manual_of(const std::vector<Command>& commands) {
  usage::Manual manual{
      .program = "lane",
      .summary = "Run a coding agent where it cannot commit, read a key, stray from its task or call home",
      .description =
          {"A lane is one task given to one agent. `lane run` takes a baseline of the repository, runs the "
           "command behind a boundary, in place or in a disposable VM, and judges what changed.",
           "In a lane, only the work tree is writable, git refuses all but reads, the environment holds no "
           "credential, and there is no network but the destinations that you name. The verdict is made on "
           "the host, and only you commit.",
           "`lane doctor` checks that this machine can run lanes."},
      .exit_status =
          {{"125", "lane itself failed, or refused to start. For run and resume, else the first of these:"},
           {"3", "The git boundary was crossed, or an attempt was refused"},
           {"1", "A path that the lane does not own was changed"},
           {"124", "The time limit was reached"},
           {"N", "The command's own, if it is not 0"},
           {"2", "Nothing changed (not with --allow-empty or --read-only)"},
           {"0", "Pass"}},
      .environment = {{"LANEKEEP_HOME",
                       "Where lanes, records and approvals are kept. Default: $XDG_STATE_HOME/lanekeep, "
                       "else ~/.local/state/lanekeep."},
                      {"LANEKEEP_CACHE",
                       "Where images are kept. Default: $XDG_CACHE_HOME/lanekeep, else ~/.cache/lanekeep."},
                      {"LANEKEEP_IMAGE", "The image that VMs boot. Default: default."},
                      {"LANEKEEP_VM_*", "The sizes and limits of VMs. vm.md in the manual lists them."},
                      {"NO_COLOR", "If set, nothing is coloured."}},
      .files = {
          {"libexec/lanekeep/git",
           "The shim: a lane's git. It passes reads to the real git, and refuses all else "
           "with exit status 86."},
          {"libexec/lanekeep/lane-guest",
           "A lane's supervisor, in place and in a VM. Only `lane` starts it."},
          {"libexec/lanekeep/lane-broker", "A lane's only way out. Only `lane` starts it."},
          {"libexec/lanekeep/lane-qemu", "Stands between Lima and QEMU, to seal a VM. Only Lima starts it."},
          {"share/lanekeep/",
           "Agents' presets, the policy's schema, the image's recipe and the AppArmor profile."}}};
  for (const auto& command : commands) manual.forms.push_back(command.form());
  return manual;
}

}  // namespace lanekeep::cli
