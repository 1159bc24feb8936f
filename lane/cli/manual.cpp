#include "lane/cli/manual.hpp"

namespace lanekeep::cli {
namespace {

std::vector<usage::Group> command_groups() {
  return {
      {"A normal day", {"claude", "list", "diff", "apply", "commit"}},
      {"Start an agent", {"codex", "gemini", "opencode", "run", "resume", "login"}},
      {"While it runs", {"attach", "wait", "shell", "publish", "allow", "deny", "stop"}},
      {"Review its work", {"status", "show", "report", "timeline", "log", "path"}},
      {"Correct its work", {"undo", "redo", "rewind", "amend"}},
      {"Check and approve", {"gate", "approve", "verify"}},
      {"Set up", {"doctor", "init", "brief", "explain"}},
      {"Images and VMs", {"image", "vm"}},
      {"Clean up", {"discard", "prune", "reap"}},
  };
}

// The command whose options this one mostly repeats.
std::string command_like(const std::string& name) {
  if (name == "claude" || name == "brief") return "run";
  if (name == "codex" || name == "gemini" || name == "opencode") return "claude";
  return name == "gate commit" ? "commit" : "";
}

}  // namespace

usage::Manual manual_of(const std::vector<Command>& commands) {
  usage::Manual manual{
      .program = "lane",
      .summary = "Run a coding agent in a sandbox, check what it changed, and land only what you accept",
      .description =
          {"A lane is one task given to one agent. `lane` records the state of your repository, runs the "
           "agent "
           "in a sandbox, and then checks what has changed.",
           "In a lane, only the project's files can be written. The agent cannot change your git repository, "
           "its environment holds no credential, and it reaches only the network destinations that you name.",
           "Start with `lane doctor`, which checks that this machine can run lanes. Then run `lane claude` "
           "in "
           "a git repository."},
      .groups = command_groups(),
      .exit_status = {{"125",
                       "lane itself failed, or refused to start. Otherwise a run gives the first of these "
                       "that applies:"},
                      {"3", "The lane changed your git repository, or tried to and was refused"},
                      {"1", "The lane changed a path that it does not own"},
                      {"124", "The time limit was reached"},
                      {"N", "The command's own status, if it is not 0"},
                      {"2", "Nothing changed, and neither --allow-empty nor --read-only was given"},
                      {"0", "The lane passed"}},
      .environment = documented_variables(),
      .files = {
          {"libexec/lanekeep/git",
           "The shim: a lane's git. It passes reads to the real git, and refuses all else "
           "with exit status 86."},
          {"libexec/lanekeep/lane-guest",
           "A lane's supervisor, in place and in a VM. Only `lane` starts it."},
          {"libexec/lanekeep/lane-broker", "A lane's only way out. Only `lane` starts it."},
          {"libexec/lanekeep/lane-signer", "Signs proofs, and checks them. Only `lane` starts it."},
          {"libexec/lanekeep/lane-qemu", "Stands between Lima and QEMU, to seal a VM. Only Lima starts it."},
          {"share/lanekeep/",
           "Agents' presets, the policy's schema, the image's recipe and the AppArmor profile."}}};
  for (const auto& command : commands) {
    manual.forms.push_back(command.form());
    manual.forms.back().like = command_like(command.name);
  }
  return manual;
}

}  // namespace lanekeep::cli
