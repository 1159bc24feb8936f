#include "shim/refusing.hpp"

#include <algorithm>

#include "common/secrets/mask.hpp"
#include "shim/commands.hpp"
#include "shim/options.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::string_view kLeaveChanges =
    "Do not retry: leave your changes in the work tree; the operator commits.";

struct Hint {
  std::string_view commands;
  std::string_view text;
};
constexpr auto kHints = std::to_array<Hint>({
    {"checkout restore reset", "To undo your edit of a file, use `git show HEAD:PATH > PATH`."},
    {"switch branch worktree", "Stay on this branch. To read another, use `git show BRANCH:PATH`."},
    {"mv rm clean", "Move and remove files with plain `mv` and `rm`."},
    {"apply am cherry-pick revert", "To apply a patch to the files, use `patch -p1`."},
    {"config lfs", "If a set-up script needs this, the operator can run it once outside the lane."},
    {"stash", "To set changes aside, copy the files, or save `git diff` outside the work tree."},
    {"fetch pull clone ls-remote remote submodule",
     "Work with the history that is here, and report what is missing."},
});

}  // namespace

std::string advice_for(const Decision& decision, bool in_lane) {
  const auto& call = decision.call;
  const auto alone = call.command.empty() ? std::optional(Ruling{}) : rule_on_command(call.command);
  if (alone && alone->reads()) return "Run the same command without that option, setting or variable.";
  if (decision.ruling.absent) return "This git has no such command. `git help -a` lists those that it has.";
  if (decision.ruling.read_intent) return "Use another command or option to read this.";
  if (decision.ruling.kind == Kind::kWriteFile) {
    return concat("Have git print to stdout, and redirect that if you need a file. ",
                  in_lane ? "Git may also write under $TMPDIR. " : "", kLeaveChanges);
  }
  std::string advice(kLeaveChanges);
  for (const auto& hint : kHints) {
    if (among(hint.commands, call.subcommand())) advice += concat(' ', hint.text);
  }
  advice += " Reads such as status, diff, log and show work as usual";
  return advice + (in_lane ? ", and a repository under $TMPDIR is yours to change." : ".");
}

Strings masked(Words words) {
  Strings safe;
  const bool configures = std::ranges::count(words, "config") > 0;
  bool value_is_secret = false;
  for (const auto& word : words) {
    const bool option = word.starts_with('-');
    safe.push_back(value_is_secret && !option ? std::string(secrets::kMask)
                                              : secrets::mask_credentials(word));
    // `config http.extraHeader VALUE`, or `--password VALUE`.
    const bool key = configures && contains(word, ".");
    value_is_secret = (option || key) && !contains(word, "=") &&
                      secrets::names_credential(word.substr(word.rfind('.') + 1));
  }
  return safe;
}

}  // namespace lanekeep::shim
