#include "guest/engine_starter.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "common/sys/install.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/json.hpp"
#include "guard/engine.hpp"

namespace lanekeep::guest {
namespace {

constexpr off_t kLogTail = 1024;
constexpr int kRequestWaitMilliseconds = 1000;

bool is_readable_within(int fd, int milliseconds) {
  pollfd readable{.fd = fd, .events = POLLIN};
  return ::poll(&readable, 1, milliseconds) > 0;
}

// Returns the daemon's last words, once nothing that it started is left.
Result<std::string> run_daemon(int listener, const std::string& log_path) {
  const auto script = TRY(this_install()).libexec(kDaemonScript);
  const auto log = TRY(open_file(log_path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND));
  const pid_t daemon = TRY(spawn({.argv = {script}, .streams = {listener, log.get(), log.get()}})).release();
  int status = 0;
  for (pid_t ended = 0; ended != daemon && ended >= 0;) ended = ::wait(&status);
  ::kill(-1, SIGKILL);
  while (::wait(nullptr) > 0) continue;

  if (::lseek(log.get(), -kLogTail, SEEK_END) < 0) ::lseek(log.get(), 0, SEEK_SET);
  const auto lines = split(TRY(read_all(log.get())), '\n');
  return concat("it exited ", shell_status(status), lines.empty() ? "" : ": " + lines.back());
}

void turn_away(int listener, const std::string& why) {
  const auto body = to_json_text({{"message", why}}) + '\n';
  const auto answer = concat("HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n",
                             "Connection: close\r\nContent-Length: ", body.size(), "\r\n\r\n", body);
  // A client that is refused often asks again at once, in another way.
  while (is_readable_within(listener, kRequestWaitMilliseconds)) {
    const UniqueFd client(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (!client) return;
    std::array<char, 4096> request;
    if (is_readable_within(client.get(), kRequestWaitMilliseconds))
      ::recv(client.get(), request.data(), request.size(), 0);
    (void)write_all(client.get(), answer);
  }
}

}  // namespace

Result<> start_engine_on_demand(int listener) {
  // Anywhere else, ending every process would end the caller's.
  if (::getpid() != 1) return fail("the container engine is started by `lane run --vm --containers`");
  const auto log_path = concat(guard::kEngineFolder, "/log");
  for (;;) {
    if (!is_readable_within(listener, -1)) continue;
    const auto ending = run_daemon(listener, log_path);
    turn_away(listener, concat("the lane's container engine has stopped (see ", log_path,
                               "): ", ending ? *ending : ending.error().message));
  }
}

}  // namespace lanekeep::guest
