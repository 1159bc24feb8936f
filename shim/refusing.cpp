#include "shim/refusing.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>

#include "common/secrets/mask.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "shim/commands.hpp"
#include "shim/options.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::size_t kLongestShown = 200;
constexpr timeval kLongestWait{.tv_sec = 30};  // For room in the supervisor's queue.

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
    {"stash", "To set changes aside, copy the files, or save `git diff` outside the work tree."},
    {"fetch pull clone ls-remote remote submodule",
     "Work with the history that is here, and report what is missing."},
});

std::string shown(std::string_view text) {
  return printable(secrets::mask_credentials(text).substr(0, kLongestShown));
}

std::string parent_process() {
  const auto pid = ::getppid();
  return concat(trim(read_file(concat("/proc/", pid, "/comm")).value_or("")), '[', pid, ']');
}

// One write to a file opened for appending is never interleaved with another.
Result<> append_to_log(const std::string& path, const std::string& line) {
  const auto fd = TRY(open_file(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK));
  if (::write(fd.get(), line.data(), line.size()) != std::ssize(line))
    return fail_errno("cannot write ", path);
  return {};
}

Result<> send_to_supervisor(const std::string& path, const std::string& line) {
  sockaddr_un address{.sun_family = AF_UNIX};
  // A socket's address is short, so a long path is reached through its folder's descriptor.
  UniqueFd folder;
  auto name = path;
  if (name.size() >= sizeof address.sun_path) {
    folder = TRY(open_file(parent_of(path), O_RDONLY | O_DIRECTORY));
    name = concat("/proc/self/fd/", folder.get(), '/', lanekeep::name_of(path));
  }
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  const UniqueFd fd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ::setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &kLongestWait, sizeof kLongestWait);
  while (::sendto(fd.get(), line.data(), line.size(), 0, reinterpret_cast<sockaddr*>(&address),
                  sizeof address) < 0) {
    if (errno != EINTR) return fail_errno("cannot reach the lane's supervisor");
  }
  return {};
}

}  // namespace

std::string advice_for(const Decision& decision, bool in_lane) {
  const auto& call = decision.call;
  const auto alone = call.command.empty() ? std::optional(Ruling{}) : rule_on_command(call.command);
  if (alone && alone->reads()) return "Run the same command without that option, setting or variable.";
  if (decision.ruling.read_intent) return "Use another command or option to read this.";
  if (decision.ruling.kind == Kind::kWriteFile) {
    return concat("Have git print to stdout, and redirect that if you need a file. ", kLeaveChanges);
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
  bool value_is_secret = false;
  for (const auto& word : words) {
    const bool option = word.starts_with('-');
    safe.push_back(value_is_secret && !option ? std::string(secrets::kMask)
                                              : secrets::mask_credentials(word));
    // `config http.extraHeader VALUE`, or `--password VALUE`.
    const bool key = contains(word, ".") && std::ranges::count(words, "config") > 0;
    value_is_secret = (option || key) && !contains(word, "=") &&
                      secrets::names_credential(word.substr(word.rfind('.') + 1));
  }
  return safe;
}

void refuse(Words words, const Decision& decision, const std::optional<wire::LaneCard>& card) {
  // Neither a closed pipe nor a limit on file size may change the exit status.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const auto subcommand = secrets::mask_credentials(decision.call.subcommand());
  const auto line = wire::encode({.timestamp = timestamp(),
                                  .argv = masked(words),
                                  .read_intent = decision.ruling.read_intent,
                                  .kind = std::string(name_of(decision.ruling.kind)),
                                  .subcommand = subcommand,
                                  .folder = current_folder().value_or(""),
                                  .repository = decision.repository,
                                  .parent = parent_process(),
                                  .elsewhere = decision.elsewhere});

  auto message =
      concat("REFUSED: git ", shown(decision.call.command.empty() && !words.empty() ? words[0] : subcommand),
             " is not permitted.\nWhy: ", shown(decision.ruling.rule), ".\n",
             advice_for(decision, card.has_value()), '\n');
  const auto note = [&](const Result<>& recorded) {
    if (!recorded)
      message += concat("This refusal could not be recorded: ", printable(recorded.error().message), '\n');
  };
  if (card && !card->refusal_socket.empty()) note(send_to_supervisor(card->refusal_socket, line));
  auto log = variable("LANEKEEP_GIT_LOG");
  if (log.empty()) log = variable("LANEWARD_GIT_GUARD_LOG");
  if (!log.empty()) note(append_to_log(log, line));
  print_error(message);
}

}  // namespace lanekeep::shim
