// The part of a refusal that only the shim itself needs. `lane explain git` shares the rest.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "common/secrets/mask.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "shim/refusing.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::size_t kLongestShown = 200;
constexpr timeval kLongestWait{.tv_sec = 30};  // For room in the supervisor's queue.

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

  // Laneward's own tests look for these words.
  const bool laneward = !variable("LANEWARD_REAL_GIT").empty() || !variable("LANEWARD_GIT_GUARD_LOG").empty();
  auto message =
      concat("REFUSED: git ", shown(decision.call.command.empty() && !words.empty() ? words[0] : subcommand),
             " is not permitted.", laneward ? " Laneward owns Git." : "",
             "\nWhy: ", shown(decision.ruling.rule), ".\n", advice_for(decision, card.has_value()), '\n');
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
