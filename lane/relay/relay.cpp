#include "lane/relay/relay.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "common/host/interruption.hpp"
#include "common/sys/debug.hpp"
#include "common/sys/descriptor_limit.hpp"
#include "common/sys/output.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::run {
namespace {

using namespace std::chrono_literals;
using wire::FrameType;
using Clock = std::chrono::steady_clock;

constexpr auto kStartLimit = 120s;
constexpr auto kGuardsGrace = 30s;  // The guard keeps the time limit; ours is for a guest that has hung.
constexpr auto kKillLimit = 10s;
constexpr auto kWaitingTick = 200ms;
constexpr int kSignalsBeforeKill = 3;
constexpr std::size_t kLongestMessage = 4096;

// The supervisor runs on Linux, whatever this host is. Of the signals passed on, these differ on a Mac.
std::uint32_t linux_number(int signal) {
  constexpr std::array<std::pair<int, int>, 4> kNumbers{
      {{SIGUSR1, 10}, {SIGUSR2, 12}, {SIGCONT, 18}, {SIGSTOP, 19}}};
  const auto* found = std::ranges::find(kNumbers, signal, &std::pair<int, int>::first);
  return found == kNumbers.end() ? signal : found->second;
}

class Relay final : public Running {
 public:
  Relay(UniqueFd in, UniqueFd out, wire::Plan plan, Observer& observer, const StreamChoice& choice)
      : plan_(std::move(plan)),
        observer_(observer),
        channel_(std::move(in), std::move(out), [this](const wire::Frame& frame) { return receive(frame); }),
        streams_(choice) {}

  Result<wire::Outcome> run() {
    streams_.describe(plan_);
    plan_.debug = debug::is_on();
    channel_.send(FrameType::kPlan, 0, encode(plan_));
    Result<> going;
    while (going && (!outcome_ || has_unwritten_output())) going = step();
    if (streams_.ends_in_stdout()) note_output_error(channel_.output_error());
    if (started_) interruption::forget();
    TRY(std::move(going));
    if (timed_out_) {
      return wire::Outcome{
          wire::Ending::kTimeLimit, 124,
          "the time limit of " + format_duration(plan_.boundary.limits.time) + " was reached"};
    }
    return *outcome_;
  }

  Result<> open(UniqueFd socket, std::string_view service) override {
    if (outcome_) return fail("the lane's command has ended");
    if (!channel_.can_add_stream()) return fail("the lane has too many open connections");
    raise_descriptor_limit();
    // On this machine the supervisor can join the two connections itself.
    if (plan_.hand_over_listeners && parse_number(service) &&
        channel_.send_passing({FrameType::kOpen, 0, service}, socket))
      return {};
    channel_.send(FrameType::kOpen, next_stream_, service);
    return channel_.add_socket(next_stream_++, std::move(socket));
  }

  HostStreams& streams() override { return streams_; }

 private:
  [[nodiscard]] bool has_unwritten_output() {
    if (!abandoned_ && streams_.detachable() != nullptr && streams_.detachable()->has_unwritten_output())
      return true;
    return !abandoned_ && (channel_.has_sink(wire::kOutputStream) || channel_.has_sink(wire::kErrorStream) ||
                           channel_.has_sink(wire::kTerminalStream));
  }

  Result<> step() {
    const auto keys = outcome_ ? UserTerminal::Wait{} : streams_.pass_keys();
    std::vector<pollfd> watched{
        {interruption::fd(), POLLIN}, {observer_.watched_fd(), POLLIN}, {keys.fd, POLLIN}};
    for (const auto& listener : listeners_) watched.push_back({listener.get(), POLLIN});
    auto* const detachable = streams_.detachable();
    const auto of_terminal = watched.size();
    const int terminal_ms = detachable != nullptr ? detachable->watch(watched) : -1;
    const auto of_observer = watched.size();
    if (!outcome_) observer_.watch(watched);

    std::chrono::milliseconds tick = observer_.is_waiting() ? kWaitingTick : 1h;
    for (const int soon : {keys.milliseconds, outcome_ ? -1 : terminal_ms}) {
      if (soon >= 0) tick = std::min(tick, std::chrono::milliseconds(soon));
    }
    const auto left =
        deadline_ ? std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now()) : tick;
    TRY(channel_.step(watched,
                      static_cast<int>(std::clamp<std::chrono::milliseconds>(left, 0ms, tick).count())));

    for (std::size_t i = 3; i < of_terminal; ++i) {
      if (watched[i].revents != 0)
        observer_.listener(std::move(listeners_[i - 3]), plan_.broker_ports[i - 3]);
    }
    if (detachable != nullptr) {
      if (watched[of_terminal].revents != 0) TRY(pass_lent_output(*detachable));
      detachable->serve(std::span(watched).subspan(of_terminal));
      // No process is left to add to it.
      for (bool more = outcome_.has_value(); more;) more = TRY(pass_lent_output(*detachable));
    }
    if (!outcome_ && watched.size() > of_observer) observer_.serve(std::span(watched).subspan(of_observer));
    if (watched[1].revents != 0 || observer_.is_waiting()) observer_.attend(streams_);
    if (watched[0].revents != 0) {
      while (const auto signal = interruption::take()) TRY(pass_on(*signal));
    }
    if (output_ended_ && !channel_.has_sink(wire::kOutputStream)) {
      output_ended_ = false;
      streams_.close_output();
    }
    if (deadline_ && Clock::now() >= *deadline_) TRY(on_deadline());
    return {};
  }

  // Returns whether there was any.
  Result<bool> pass_lent_output(Detachable& terminal) {
    std::array<char, 16384> buffer;
    const auto output = terminal.read_pty(buffer);
    if (output.empty()) return false;
    TRY(terminal.show(output));
    observer_.output(wire::kTerminalStream, output);
    return true;
  }

  Result<> on_deadline() {
    if (!started_) return fail("the lane did not start within ", format_duration(kStartLimit));
    if (killed_ && !timed_out_) return fail("the lane does not answer, so it was abandoned");
    if (killed_) {
      finish({});
    } else {
      timed_out_ = true;
      kill_command();
    }
    return {};
  }

  void kill_command() {
    channel_.send(FrameType::kSignalGroup, SIGKILL);
    killed_ = true;
    deadline_ = Clock::now() + kKillLimit;
  }

  Result<> pass_on(int signal) {
    if (signal == SIGWINCH) {
      send_size();
    } else if (!started_) {
      return interruption::check();
    } else if (signal == SIGHUP && streams_.detachable() != nullptr &&
               streams_.detachable()->take_hang_up()) {
      interruption::forget();
    } else if (signal == SIGTSTP) {
      // SIGSTOP, because the kernel drops SIGTSTP for a group that has no terminal.
      channel_.send(FrameType::kSignalGroup, linux_number(SIGSTOP));
      TRY(channel_.step({}, 0));
      suspend();
    } else if (signal == SIGUSR1 || signal == SIGUSR2) {
      channel_.send(FrameType::kSignal, linux_number(signal));
    } else if (outcome_) {
      abandoned_ = true;
    } else if (++ending_signals_ == kSignalsBeforeKill) {
      kill_command();
    } else {
      // A terminal sends its keys' signals, and its hang-up, to a whole job.
      channel_.send(signal == SIGTERM ? FrameType::kSignal : FrameType::kSignalGroup, linux_number(signal));
    }
    return {};
  }

  // Stops this job as Ctrl-Z would, and wakes the command once the shell has woken us.
  void suspend() {
    streams_.terminal().stop_job();
    send_size();
    channel_.send(FrameType::kSignalGroup, linux_number(SIGCONT));
  }

  void send_size() {
    if (started_ && streams_.detachable() != nullptr) return streams_.detachable()->resize();
    if (const auto terminal = streams_.terminal().describe())
      channel_.send(FrameType::kResize, terminal->size.rows << 16U | terminal->size.columns);
  }

  Result<> receive(const wire::Frame& frame) {
    const std::string message(frame.type == FrameType::kData ? "" : frame.payload.substr(0, kLongestMessage));
    if (frame.type == FrameType::kFailure) return fail(message);
    if (frame.type == FrameType::kDebug && plan_.debug) {
      debug::log("guest", message);
      return {};
    }
    if (started_ == (frame.type == FrameType::kReady)) return fail("the lane's supervisor spoke out of turn");
    switch (frame.type) {
      case FrameType::kReady:
        return start(TRY(wire::decode_contract(TRY(parse_json(frame.payload)))));
      case FrameType::kData:
        if (frame.number < wire::kFirstConnection) observer_.output(frame.number, frame.payload);
        if (frame.number == wire::kTerminalStream && streams_.detachable() != nullptr)
          return streams_.detachable()->show(frame.payload);
        return {};
      case FrameType::kEnd:
        output_ended_ = output_ended_ || frame.number == wire::kOutputStream;
        return {};
      case FrameType::kRefusal:
        observer_.refusal(frame.payload);
        return {};
      case FrameType::kConnection:
        return connect(frame.number, parse_number(frame.payload).value_or(0));
      case FrameType::kExec:
        observer_.exec(frame.payload);
        return {};
      case FrameType::kRunning:
        observer_.running();
        return {};
      case FrameType::kResolve:
        return resolve(frame.number, message);
      case FrameType::kDirect:
        return connect_directly(frame.number, message);
      case FrameType::kSuspended:
        if (streams_.terminal().is_raw()) suspend();
        return {};
      case FrameType::kNeed:
        if (frame.number > static_cast<std::uint32_t>(TerminalNeed::kKeysAndCursor)) break;
        streams_.terminal().follow(static_cast<TerminalNeed>(frame.number));
        return {};
      case FrameType::kOutcome:
        if (frame.number >> 8 > static_cast<std::uint32_t>(wire::kLastEnding)) break;
        finish(
            {static_cast<wire::Ending>(frame.number >> 8), static_cast<int>(frame.number & 0xFF), message});
        return {};
      default:
        break;
    }
    return fail("the lane's supervisor sent a frame that makes no sense");
  }

  Result<> start(const wire::Contract& contract) {
    auto pty = plan_.hand_over_terminal && plan_.terminal ? channel_.take_descriptor() : UniqueFd();
    listeners_ = channel_.take_descriptors();
    listeners_.resize(std::min(listeners_.size(), plan_.broker_ports.size()));
    TRY(observer_.ready(contract));
    channel_.send(FrameType::kStart);
    started_ = true;
    TRY(streams_.attach(channel_, plan_, std::move(pty)));
    streams_.terminal().claim();
    (void)channel_.flush();  // So that the command starts meanwhile.
    observer_.starting(*this);
    deadline_.reset();
    if (const auto limit = plan_.boundary.limits.time; limit > 0ms) {
      deadline_ = Clock::now() + limit + (plan_.guarded ? kGuardsGrace : 0s);
    }
    return {};
  }

  Result<> connect(std::uint32_t stream, std::uint64_t port) {
    if (std::ranges::count(plan_.broker_ports, port) == 0)
      return fail("the lane named a port that it was not given");
    raise_descriptor_limit();
    auto [ours, theirs] = make_socket_pair().value_or(std::pair<UniqueFd, UniqueFd>{});
    if (theirs) observer_.connection(std::move(theirs), static_cast<std::uint16_t>(port));
    return channel_.add_socket(stream, std::move(ours));
  }

  Result<> resolve(std::uint32_t id, std::string_view name) {
    std::string ports;
    for (const auto port : observer_.ports_at(name)) ports += concat(port, ' ');
    channel_.send(FrameType::kResolved, id, ports);
    return {};
  }

  Result<> connect_directly(std::uint32_t stream, std::string_view to) {
    if (stream == 0) {
      auto listener = channel_.take_descriptor();
      if (!listener) return fail("the lane's supervisor named a socket that it did not pass");
      observer_.direct_listener(std::move(listener), to);
      return {};
    }
    raise_descriptor_limit();
    auto [ours, theirs] = make_socket_pair().value_or(std::pair<UniqueFd, UniqueFd>{});
    if (theirs) observer_.direct_connection(std::move(theirs), to);
    return channel_.add_socket(stream, std::move(ours));
  }

  void finish(wire::Outcome outcome) {
    outcome_ = std::move(outcome);
    deadline_.reset();
    channel_.disconnect();
  }

  wire::Plan plan_;
  Observer& observer_;
  wire::Channel channel_;
  HostStreams streams_;  // After the channel, which it uses to the last.
  std::uint32_t next_stream_ = wire::kFirstOpenedByHost;
  std::vector<UniqueFd> listeners_;
  std::optional<Clock::time_point> deadline_ = Clock::now() + kStartLimit;
  std::optional<wire::Outcome> outcome_;
  int ending_signals_ = 0;
  bool started_ = false;
  bool output_ended_ = false;
  bool killed_ = false;
  bool timed_out_ = false;
  bool abandoned_ = false;
};

}  // namespace

Result<wire::Outcome> relay(Supervisor supervisor, wire::Plan plan, Observer& observer,
                            const StreamChoice& streams) {
  TRY(interruption::watch());
  TRY(interruption::watch({SIGWINCH, SIGTSTP, SIGUSR1, SIGUSR2}));
  UniqueFd out(::fcntl(supervisor.channel.get(), F_DUPFD_CLOEXEC, 3));
  auto outcome =
      Relay(std::move(supervisor.channel), std::move(out), std::move(plan), observer, streams).run();
  std::signal(SIGTSTP, SIG_DFL);
  return outcome;
}

}  // namespace lanekeep::run
