// The two ends of what live.sh measures.
//   live_peer serve                    prints a port of the loopback, and sends 1 GiB to each connection to
//   it live_peer fetch ADDRESS PORT       reads all of that live_peer type COUNT COMMAND...    gives the
//   command a terminal, and types a key each time the last has echoed
#include <arpa/inet.h>
#include <poll.h>
#include <pty.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/sys/file.hpp"

namespace {

using namespace lanekeep;

constexpr std::size_t kTotal = std::size_t{1} << 30;
std::array<char, std::size_t{256} << 10> buffer;

int serve() {
  std::signal(SIGPIPE, SIG_IGN);
  const UniqueFd listener(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener.get(), any, size) != 0 || ::listen(listener.get(), 8) != 0) return 1;
  ::getsockname(listener.get(), any, &size);
  print(concat(ntohs(address.sin_port), '\n'));
  while (const UniqueFd client{::accept(listener.get(), nullptr, nullptr)}) {
    for (std::size_t sent = 0; sent < kTotal && write_all(client.get(), {buffer.data(), buffer.size()});)
      sent += buffer.size();
  }
  return 1;
}

int fetch(const char* host, const char* port) {
  const UniqueFd link(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(parse_number(port).value_or(0))};
  if (::inet_pton(AF_INET, host, &address.sin_addr) != 1 ||
      ::connect(link.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    return 1;
  std::size_t total = 0;
  for (ssize_t count = 0; (count = ::read(link.get(), buffer.data(), buffer.size())) > 0;) total += count;
  return total == kTotal ? 0 : 1;
}

int type(std::uint64_t count, char** command) {
  int terminal = -1;
  winsize size{24, 80};
  const pid_t pid = ::forkpty(&terminal, nullptr, nullptr, &size);
  if (pid == 0) ::_exit(::execvp(command[0], command));
  const auto read_within = [&](int milliseconds) {
    pollfd output{terminal, POLLIN};
    const auto got =
        ::poll(&output, 1, milliseconds) > 0 ? ::read(terminal, buffer.data(), buffer.size()) : 0;
    return std::string_view(buffer.data(), std::max<ssize_t>(got, 0));
  };
  // The screen is drawn once the terminal is raw and has fallen silent.
  for (termios modes{}; ::tcgetattr(terminal, &modes) == 0 && (modes.c_lflag & ICANON) != 0;) read_within(1);
  while (!read_within(30).empty()) continue;
  for (; count > 0; --count) {
    const std::string_view key = count % 2 == 0 ? "j" : "w";  // Neither ends an escape sequence.
    if (!write_all(terminal, key)) return 1;
    for (std::string_view seen; !contains(seen, key);) {
      if ((seen = read_within(5000)).empty()) return 1;
    }
  }
  ::kill(pid, SIGKILL);
  return ::waitpid(pid, nullptr, 0) == pid ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view verb = argc > 1 ? argv[1] : "";
  if (verb == "serve") return serve();
  if (verb == "fetch" && argc == 4) return fetch(argv[2], argv[3]);
  if (verb == "type" && argc > 3) return type(parse_number(argv[2]).value_or(0), argv + 3);
  return 2;
}
