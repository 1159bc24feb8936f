#include "guest/supervisor.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <sys/wait.h>
#include <unistd.h>
#include "common/sys/debug.hpp"
#include "common/sys/descriptor_limit.hpp"
#include "common/sys/file.hpp"
#include "common/wire/channel.hpp"
#include "common/wire/json.hpp"
#include "common/wire/refusal.hpp"
#include "guard/entrance.hpp"
#include "guard/process/streams.hpp"
#include "guest/container.hpp"
#include "guest/engine_setup.hpp"
#include "guest/host_ports.hpp"
#include "guest/lane_servers.hpp"
#include "guest/leftovers.hpp"
#include "guest/other_path.hpp"
#include "guest/resolver.hpp"
#include "guest/sandbox_setup.hpp"
#include "guest/terminal_link.hpp"
#include "guest/tracer.hpp"
#include "guest/unguarded.hpp"

namespace lanekeep::guest {
namespace {

using wire::FrameType;
using Reach = guard::Guarded::Reach;

constexpr std::array kOutgoingStreams{wire::kOutputStream, wire::kErrorStream, wire::kTerminalStream};

class Supervisor {
 public:
  // With `visited`, the plan's command runs in the lane that has that entrance.
  Supervisor(UniqueFd in, UniqueFd out, const guard::Entrance* visited = nullptr)
      : visited_(visited),
        channel_(std::move(in), std::move(out), [this](const wire::Frame& frame) { return receive(frame); }) {
  }

  Result<> run() {
    const auto outcome = see_through();
    if (outcome) command_->expect_exit();
    command_.reset();
    setup_.reset();
    engine_lock_.reset();
    remove_leftovers();
    if (!outcome && outcome.error().code == EPIPE) return {};  // The host has gone, and the lane with it.
    if (!outcome) return channel_.send_now({FrameType::kFailure, 0, outcome.error().message});
    const auto number = static_cast<std::uint32_t>(outcome->ending) << 8 | (outcome->status & 0xFF);
    return channel_.send_now({FrameType::kOutcome, number, outcome->reason});
  }

 private:
  // Its connections go through the channel, each announced by a frame of this type and payload.
  struct Listener {
    UniqueFd socket;
    FrameType type;
    std::string leads_to;
  };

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
                                {entrance_ ? entrance_->fd() : -1, POLLIN},
                                {room && resolver_ ? resolver_->fd() : -1, POLLIN},
                                {room && tracer_ ? tracer_->fd() : -1, POLLIN}};
    for (const auto& loopback : host_loopbacks_) watched.push_back({loopback.fd(), POLLIN});
    for (const auto& listener : listeners_)
      watched.push_back({room && channel_.can_add_stream() ? listener.socket.get() : -1, POLLIN});
    const auto listeners = listeners_.size();  // The step may add some.
    TRY(terminal_ ? terminal_->step(watched) : channel_.step(watched, -1));

    auto polled = watched.begin() + 5;
    for (auto& loopback : host_loopbacks_) {
      if (const auto events = (polled++)->revents; events != 0) loopback.serve(events);
    }
    for (std::size_t i = 0; i < listeners; ++i) {
      if ((polled++)->revents != 0) TRY(accept_connection(listeners_[i]));
    }
    if (watched[1].revents != 0) forward_refusal();
    if (entrance_ && watched[2].revents != 0) take_news(*entrance_);
    if (resolver_ && watched[3].revents != 0) resolver_->take_query();
    if (const auto seen =
            tracer_ && watched[4].revents != 0 ? tracer_->serve(watched[4].revents) : std::nullopt)
      channel_.send(FrameType::kExec, 0, *seen);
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
      case FrameType::kResize: {
        const wire::TerminalSize size{static_cast<std::uint16_t>(frame.number >> 16),
                                      static_cast<std::uint16_t>(frame.number)};
        if (terminal_) terminal_->resize(size);
        if (lent_terminal_) lent_terminal_->resize(size);
        break;
      }
      case FrameType::kResolved:
        if (resolver_) resolver_->answer(frame.number, frame.payload);
        break;
      case FrameType::kOpen: {
        auto socket = entrance_ ? open_service(*entrance_, frame.payload).value_or(UniqueFd()) : UniqueFd();
        if (frame.number != 0) return channel_.add_socket(frame.number, std::move(socket));
        join_connections(channel_.take_descriptor(), std::move(socket));
        break;
      }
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
    if (plan.in_container) TRY(settle_in_container(plan));
    if (!plan.shown_at.empty()) show_worktree_elsewhere(plan);
    if (!plan.copy.tree.empty()) TRY(cover_worktree_with_copy(plan));
    ports_ = plan.broker_ports;
    std::vector<UniqueFd> listeners;
    if (plan.guarded && !plan.in_container && !ports_.empty() &&
        plan.boundary.effort == wire::Effort::kBestEffort && !guard::can_make_network())
      listeners = TRY(take_host_ports(plan));
    guard::Request request{.command = plan.command,
                           .environment = plan.environment,
                           .folder = plan.folder,
                           .terminal = plan.terminal};
    if (plan.guarded && visited_ == nullptr) {
      setup_.emplace(TRY(set_up_sandbox(plan)));
      request = std::move(setup_->request);
      request.listen = listeners.empty();
      request.entrance = true;
      request.trace = plan.trace;
      if (plan.containers) engine_lock_ = TRY(equip_with_engine(plan, request));
    } else {
      for (const auto& [name, value] : plan.environment_rules.set) request.environment[name] = value;
    }
    const auto command_ends = TRY(make_pipes(plan, request.streams));
    command_ = TRY(visited_ != nullptr ? visited_->visit(request)
                   : plan.guarded      ? guard::launch(request)
                                       : launch_unguarded(request));
    debug::sink = nullptr;
    if (!plan.leftovers.empty()) remove_when_orphaned(plan.leftovers);
    if (plan.terminal && plan.hand_over_terminal) {
      lent_terminal_.emplace(TRY(guard::LaneTerminal::make(command_->take_terminal(), *plan.terminal)));
    } else if (plan.terminal) {
      terminal_.emplace(TRY(TerminalLink::make(channel_, command_->take_terminal(), *plan.terminal)));
    }
    if (listeners.empty()) listeners = command_->take_listeners();
    if (auto loopback = command_->take_host_loopback()) host_loopbacks_.push_back(std::move(*loopback));
    if (auto entrance = command_->take_entrance()) entrance_.emplace(std::move(entrance));
    hand_over_ = plan.hand_over_listeners && host_loopbacks_.empty();

    auto contract = command_->contract();
    if (setup_) contract.insert(contract.end(), setup_->contract.begin(), setup_->contract.end());
    if (auto requests = command_->take_exec_requests()) tracer_.emplace(std::move(requests), plan);
    if (plan.trace) contract.push_back(trace_protection(tracer_.has_value(), plan.containers));
    std::vector<int> handed_over;
    if (lent_terminal_) handed_over.push_back(lent_terminal_->master());
    for (std::size_t i = 0; i < listeners.size(); ++i) {
      TRY(set_nonblocking(listeners[i].get()));
      if (hand_over_) {
        handed_over.push_back(listeners[i].get());
      } else {
        listeners_.push_back({std::move(listeners[i]), FrameType::kConnection, concat(ports_.at(i))});
      }
    }
    return channel_.send_now({FrameType::kReady, 0, to_json_text(encode(contract))}, handed_over);
  }

  void take_news(guard::Entrance& entrance) {
    auto news = entrance.take_news();
    if (news.running) channel_.send(FrameType::kRunning);
    if (news.loopback) host_loopbacks_.push_back(std::move(*news.loopback));
    if (!news.resolver) return;
    resolver_.emplace(channel_, entrance, std::move(news.resolver),
                      [this](UniqueFd socket, const std::string& to) {
                        if (!hand_over_ || !channel_.send_passing({FrameType::kDirect, 0, to}, socket))
                          listeners_.push_back({std::move(socket), FrameType::kDirect, to});
                      });
  }

  // The socket for a stream that the host has opened. If there is none, the stream just ends.
  Result<UniqueFd> open_service(const guard::Entrance& entrance, std::string_view service) {
    if (const auto port = parse_number(service))
      return connect_in_lane(entrance, static_cast<std::uint16_t>(*port));
    auto [ours, theirs] = TRY(make_socket_pair());
    if (service == wire::kShellService) {
      TRY(supervise_visitor(entrance.fd(), theirs.get()));
    } else if (service == wire::kPortsService) {
      std::string text;
      for (const auto port : listening_ports(TRY(entrance.tcp_tables()))) {
        if (std::ranges::count(ports_, port) == 0) text += concat(port, ' ');
      }
      ::send(theirs.get(), text.data(), text.size(), MSG_DONTWAIT);
    }
    return std::move(ours);
  }

  // In a process of its own, which ends when its channel closes.
  Result<> supervise_visitor(int entrance, int channel) {
    std::erase_if(visitors_, [](pid_t pid) { return ::waitpid(pid, nullptr, WNOHANG) != 0; });
    const pid_t pid = ::fork();
    if (pid < 0) return fail_errno("cannot start a supervisor");
    if (pid > 0) {
      visitors_.push_back(pid);
      return {};
    }
    if (!guard::keep_only({-1, -1, -1}, {&entrance, &channel})) ::_exit(1);
    const guard::Entrance visited{UniqueFd(entrance)};
    ::_exit(Supervisor(UniqueFd(channel), UniqueFd(::dup(channel)), &visited).run() ? 0 : 1);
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

  Result<> accept_connection(const Listener& listener) {
    UniqueFd connection(::accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    const auto knows_it = [&](const auto& loopback) { return loopback.is_from_lane(connection.get()); };
    if (!connection || (!host_loopbacks_.empty() && std::ranges::none_of(host_loopbacks_, knows_it)))
      return {};
    const int on = 1;
    ::setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    channel_.send(listener.type, next_stream_, listener.leads_to);
    return channel_.add_socket(next_stream_++, std::move(connection));
  }

  const guard::Entrance* visited_;
  wire::Channel channel_;
  std::optional<SandboxSetup> setup_;
  UniqueFd engine_lock_;
  std::unique_ptr<guard::Guarded> command_;  // After its setup, so that it ends first.
  std::optional<TerminalLink> terminal_;
  std::optional<guard::LaneTerminal>
      lent_terminal_;                 // In its place, where the host reads and writes the pty.
  std::vector<std::uint16_t> ports_;  // As the host knows them.
  std::vector<Listener> listeners_;
  bool hand_over_ = false;                           // The host accepts from listeners by itself.
  std::vector<guard::HostLoopback> host_loopbacks_;  // The command's, and then its visitors'.
  std::optional<guard::Entrance> entrance_;
  std::optional<Resolver> resolver_;
  std::optional<Tracer> tracer_;
  std::vector<pid_t> visitors_;
  std::uint32_t next_stream_ = wire::kFirstConnection;
  bool started_ = false;
};

}  // namespace

Result<> supervise(UniqueFd in, UniqueFd out) { return Supervisor(std::move(in), std::move(out)).run(); }

}  // namespace lanekeep::guest
