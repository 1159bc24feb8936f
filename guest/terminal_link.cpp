#include "guest/terminal_link.hpp"

#include <fcntl.h>

#include <array>

#include "common/sys/file.hpp"

namespace lanekeep::guest {

Result<TerminalLink> TerminalLink::make(wire::Channel& channel, UniqueFd master,
                                        const wire::Terminal& terminal) {
  auto pty = TRY(guard::LaneTerminal::make(std::move(master), terminal));
  auto keys = TRY(make_pipe());
  TRY(set_nonblocking(keys.write.get()));
  channel.add_source(wire::kTerminalStream, UniqueFd(::fcntl(pty.master(), F_DUPFD_CLOEXEC, 3)));
  channel.add_sink(wire::kTerminalStream, std::move(keys.write));
  return TerminalLink(channel, std::move(pty), std::move(keys.read), terminal.cooked_by_host);
}

Result<> TerminalLink::step(std::vector<pollfd>& watched) {
  // Output waits one step, so that a need reaches the host before its prompt, and a password is not echoed.
  const bool held = shared_ && !output_due_ && channel_.has_source(wire::kTerminalStream);
  channel_.pause_source(wire::kTerminalStream, held);
  watched.push_back({held ? pty_.master() : -1, POLLIN});
  watched.push_back({pty_.has_keys_waiting() ? -1 : keys_.get(), POLLIN});
  TRY(channel_.step(watched, pty_.milliseconds_to_next_look()));
  output_due_ = watched[watched.size() - 2].revents != 0;

  if (const auto need = pty_.need(); need != std::exchange(told_, need))
    channel_.send(wire::FrameType::kNeed, static_cast<std::uint32_t>(need));
  std::array<char, 4096> keys;
  const auto count = watched.back().revents != 0 ? ::read(keys_.get(), keys.data(), keys.size()) : -1;
  if (count == 0) keys_.reset();
  pty_.type({keys.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
  return {};
}

}  // namespace lanekeep::guest
