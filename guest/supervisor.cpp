#include "guest/supervisor.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "common/sys/debug.hpp"
#include "common/sys/descriptor_limit.hpp"
#include "common/sys/file.hpp"
#include "common/wire/channel.hpp"
#include "common/wire/json.hpp"
#include "common/wire/refusal.hpp"
#include "guest/engine_setup.hpp"
#include "guest/host_ports.hpp"
#include "guest/other_path.hpp"
#include "guest/sandbox_setup.hpp"
#include "guest/terminal_link.hpp"
#include "guest/unguarded.hpp"

namespace lanekeep::guest {
namespace {

using wire::FrameType;
using Reach = guard::Guarded::Reach;

constexpr std::array kOutgoingStreams{wire::kOutputStream, wire::kErrorStream, wire::kTerminalStream};

class Supervisor {
 public:
  Supervisor(UniqueFd in, UniqueFd out)
      : channel_(std::move(in), std::move(out), [this](const wire::Frame& frame) { return receive(frame); }) {
  }

  Result<> run() {
    const auto outcome = see_through();
    if (outcome) command_->expect_exit();
    command_.reset();
    setup_.reset();
    engine_lock_.reset();
    if (!outcome && outcome.error().code == EPIPE) return {};  // The host has gone, and the lane with it.
    if (!outcome) return channel_.send_now({FrameType::kFailure, 0, outcome.error().message});
    const auto number = static_cast<std::uint32_t>(outcome->ending) << 8 | (outcome->status & 0xFF);
    return channel_.send_now({FrameType::kOutcome, number, outcome->reason});
  }

 private:
  Result<wire::Outcome> see_through() {
    while (!started_) TRY(channel_.step({}, -1));
    std::optional<wire::Outcome> outcome;
    while (!outcome) outcome = TRY(step());
    while (forward_refusal()) continue;
    channel_.pause_source(wire::kTerminalStream, false);
    for (const auto stream : kOutgoingStreams) channel_.finish_source(stream);
    for (const auto stream : kOutgoingStreams) {
      while (channel_.has_source(stream)) TRY(channel_.step({}, -1));
    }
    return *outcome;
  }

  Result<std::optional<wire::Outcome>> step() {
    // While the host is behind, the shim and new connections wait in the kernel's queues.
    const bool room = channel_.has_room();
    std::vector<pollfd> watched{{command_->event_fd(), POLLIN},
                                {room && setup_ ? setup_->refusals.get() : -1, POLLIN},
                                {host_loopback_ ? host_loopback_->fd() : -1, POLLIN}};
    for (const auto& listener : listeners_) {
      watched.push_back({room && channel_.can_add_stream() ? listener.get() : -1, POLLIN});
    }
    TRY(terminal_ ? terminal_->step(watched) : channel_.step(watched, -1));
    if (watched[1].revents != 0) forward_refusal();
    if (host_loopback_ && watched[2].revents != 0) host_loopback_->serve(watched[2].revents);
    for (std::size_t i = 0; i < listeners_.size(); ++i) {
      if (watched[i + 3].revents != 0) TRY(accept_connection(i));
    }
    if (watched[0].revents == 0) return std::nullopt;
    auto outcome = TRY(command_->next());
    if (!outcome) channel_.send(FrameType::kSuspended);
    return outcome;
  }

  Result<> receive(const wire::Frame& frame) {
    if (frame.type == FrameType::kPlan && !command_) return prepare(TRY(wire::decode_plan(frame.payload)));
    if (!command_) return fail("the host spoke before it sent a plan");
    switch (frame.type) {
      case FrameType::kStart:
        started_ = true;
        TRY(command_->start());
        raise_descriptor_limit();  // Only now, so that the command keeps the user's own.
        break;
      case FrameType::kSignal:
      case FrameType::kSignalGroup:
        command_->signal(static_cast<int>(frame.number),
                         frame.type == FrameType::kSignal ? Reach::kCommand : Reach::kProcessGroup);
        break;
      case FrameType::kResize:
        if (terminal_)
          terminal_->resize(
              {static_cast<std::uint16_t>(frame.number >> 16), static_cast<std::uint16_t>(frame.number)});
        break;
      default:
        break;
    }
    return {};
  }

  Result<> prepare(wire::Plan plan) {
    if (plan.command.empty()) return fail("the plan has no command");
    // The guard's own processes are forks of this one, and must not write to the channel.
    if (plan.debug) {
      debug::sink = [this, self = ::getpid()](const std::string& text) {
        if (::getpid() == self) channel_.send(wire::FrameType::kDebug, 0, text);
      };
    }
    if (!plan.shown_at.empty()) show_worktree_elsewhere(plan);
    if (!plan.copy.tree.empty()) TRY(cover_worktree_with_copy(plan));
    ports_ = plan.broker_ports;
    if (plan.guarded && !ports_.empty() && plan.boundary.effort == wire::Effort::kBestEffort &&
        !guard::can_make_network())
      listeners_ = TRY(take_host_ports(plan));
    guard::Request request{.command = plan.command,
                           .environment = plan.environment,
                           .folder = plan.folder,
                           .terminal = plan.terminal};
    if (plan.guarded) {
      setup_.emplace(TRY(set_up_sandbox(plan)));
      request = std::move(setup_->request);
      request.listen = listeners_.empty();
      if (plan.containers) engine_lock_ = TRY(equip_with_engine(plan, request));
    } else {
      for (const auto& [name, value] : plan.environment_rules.set) request.environment[name] = value;
    }
    const auto command_ends = TRY(make_pipes(plan, request.streams));
    command_ = TRY(plan.guarded ? guard::launch(request) : launch_unguarded(request));
    debug::sink = nullptr;
    if (plan.terminal)
      terminal_.emplace(TRY(TerminalLink::make(channel_, command_->take_terminal(), *plan.terminal)));
    if (listeners_.empty()) listeners_ = command_->take_listeners();
    host_loopback_ = command_->take_host_loopback();
    const bool hand_over = plan.hand_over_listeners && !host_loopback_;

    auto contract = command_->contract();
    if (setup_) contract.insert(contract.end(), setup_->contract.begin(), setup_->contract.end());
    std::vector<int> handed_over;
    for (const auto& listener : listeners_) {
      TRY(set_nonblocking(listener.get()));
      if (hand_over) handed_over.push_back(listener.get());
    }
    TRY(channel_.send_now({FrameType::kReady, 0, to_json_text(encode(contract))}, handed_over));
    if (hand_over) listeners_.clear();
    return {};
  }

  // Makes a pipe for each stream that is not the terminal, and returns the command's ends.
  Result<std::vector<UniqueFd>> make_pipes(const wire::Plan& plan, std::array<int, 3>& streams) {
    const auto terminal =
        plan.terminal.value_or(wire::Terminal{.input = false, .output = false, .errors = false});
    const std::array piped{!terminal.input, !terminal.output, !terminal.errors && !plan.errors_join_output};
    std::vector<UniqueFd> command_ends;
    for (std::uint32_t stream = 0; stream < piped.size(); ++stream) {
      streams[stream] = stream == wire::kErrorStream ? streams[wire::kOutputStream] : -1;
      if (!piped[stream]) continue;
      auto [ours, theirs] = TRY(make_pipe());
      if (stream == wire::kInputStream) std::swap(ours, theirs);
      TRY(set_nonblocking(ours.get()));
      streams[stream] = command_ends.emplace_back(std::move(theirs)).get();
      if (stream == wire::kInputStream) {
        channel_.add_sink(stream, std::move(ours));
      } else {
        // A roomier pipe carries a flood in fewer turns. Past the user's quota of pipes it stays as it is.
        ::fcntl(ours.get(), F_SETPIPE_SZ, static_cast<int>(wire::Channel::kWindow));
        channel_.add_source(stream, std::move(ours));
      }
    }
    return command_ends;
  }

  bool forward_refusal() {
    if (!setup_) return false;
    std::array<char, wire::kLongestRefusal> buffer;
    const auto count = ::recv(setup_->refusals.get(), buffer.data(), buffer.size(), 0);
    if (count >= 0) channel_.send(FrameType::kRefusal, 0, {buffer.data(), static_cast<std::size_t>(count)});
    return count >= 0;
  }

  Result<> accept_connection(std::size_t index) {
    UniqueFd connection(::accept4(listeners_[index].get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection || (host_loopback_ && !host_loopback_->is_from_lane(connection.get()))) return {};
    const int on = 1;
    ::setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    channel_.send(FrameType::kConnection, next_stream_, concat(ports_.at(index)));
    return channel_.add_socket(next_stream_++, std::move(connection));
  }

  wire::Channel channel_;
  std::optional<SandboxSetup> setup_;
  UniqueFd engine_lock_;
  std::unique_ptr<guard::Guarded> command_;  // After its setup, so that it ends first.
  std::optional<TerminalLink> terminal_;
  std::vector<std::uint16_t> ports_;  // As the host knows them.
  std::vector<UniqueFd> listeners_;
  std::optional<guard::HostLoopback> host_loopback_;
  std::uint32_t next_stream_ = wire::kFirstConnection;
  bool started_ = false;
};

}  // namespace

Result<> supervise(UniqueFd in, UniqueFd out) { return Supervisor(std::move(in), std::move(out)).run(); }

}  // namespace lanekeep::guest
