#include "vmctl/post_mortem.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "vmctl/instance.hpp"
#include "vmctl/qemu/process.hpp"

namespace lanekeep::vm {
namespace {

constexpr off_t kLogTail = 64 << 10;
constexpr std::size_t kLongestEnding = 512;

constexpr std::array kLostRaces{
    "Could not set up host forwarding rule",  // Lima picks a free port for ssh well before QEMU takes it.
    "did not start up in",  // Lima gives its host agent five seconds, however busy the host.
};

// The VM's account could put a link or a pipe in a log's place.
std::string tail_of(const std::string& path) {
  const auto log = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (!log) return {};
  ::lseek(log->get(), -kLogTail, SEEK_END);
  return read_all(log->get()).value_or("");
}

// For a machine that has stopped. Empty unless we ended it, or it panicked.
std::string known_cause(const Layout& layout) {
  if (!path_exists(layout.lease())) return "it was closed";
  if (const auto ending = tail_of(layout.ending()); !ending.empty()) return ending.substr(0, kLongestEnding);
  const auto panic = panic_in(console_of(layout));
  return panic.empty() ? "" : "the guest panicked: " + panic;
}

// A vz machine has only the one.
std::string console_file(const Layout& layout) {
  return path_exists(layout.console_log()) ? layout.console_log() : layout.vz_console_log();
}

}  // namespace

std::string console_of(const Layout& layout) { return tail_of(console_file(layout)); }

std::string why_stopped(const Entry& entry) {
  if (!path_exists(entry.layout.ending()) && !has_ended(entry.qemu)) return {};
  const auto cause = known_cause(entry.layout);
  return cause.empty() ? concat(entry.vz ? "Lima" : "QEMU", " has ended") : cause;
}

Error explained(const Entry& entry, Error error) {
  if (error.code != EPIPE && error.code != ECONNRESET) return error;
  // QEMU's sockets close a moment before it is gone.
  for (int tries = 0; tries < 50 && !has_ended(entry.qemu); ++tries) ::poll(nullptr, 0, 20);
  if (const auto reason = why_stopped(entry); !reason.empty()) error.message += ": " + reason;
  return error;
}

Error boot_failure(const Layout& layout) {
  auto cause = known_cause(layout);
  for (const auto& log : {layout.host_agent_log(), layout.start_log()}) {
    if (cause.empty()) cause = cause_in_lima_log(tail_of(log));
  }
  const bool raced = std::ranges::any_of(kLostRaces, [&](const char* sign) { return contains(cause, sign); });
  return {"the VM did not boot: " + (cause.empty() ? "it ended without a word" : cause), raced ? EAGAIN : 0};
}

std::string logs_of(const Layout& layout) {
  std::string text;
  for (const auto& log : {layout.start_log(), layout.host_agent_log(), console_file(layout)}) {
    const auto lines = split(tail_of(log), '\n');
    if (!lines.empty()) text += concat("== ", name_of(log), '\n');
    for (const auto& line : lines) text += printable(trim(line)) + '\n';
  }
  return text;
}

}  // namespace lanekeep::vm
