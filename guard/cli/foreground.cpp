#include "guard/cli/foreground.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>

#include "common/sys/file.hpp"
#include "guard/lane_terminal.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::array kPassedOn{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                               SIGUSR2, SIGTSTP, SIGCONT, SIGWINCH};

Result<UniqueFd> catch_signals() {
  sigset_t caught;
  ::sigemptyset(&caught);
  for (const int number : kPassedOn) {
    struct sigaction action {};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) ::sigaddset(&caught, number);  // As nohup leaves SIGHUP.
  }
  ::sigprocmask(SIG_BLOCK, &caught, nullptr);
  UniqueFd fd(::signalfd(-1, &caught, SFD_CLOEXEC));
  if (!fd) return fail_errno("cannot catch signals");
  return fd;
}

class Attendant {
 public:
  Attendant(Guarded& lane, UserTerminal& user) : lane_(lane), user_(user) {}

  Result<wire::Outcome> run() {
    signals_ = TRY(catch_signals());
    if (const auto terminal = user_.describe()) TRY(join_terminals(*terminal));
    TRY(lane_.start());
    while (true) {
      if (auto outcome = TRY(step())) return std::move(*outcome);
    }
  }

 private:
  Result<> join_terminals(const wire::Terminal& terminal) {
    pty_.emplace(TRY(LaneTerminal::make(lane_.take_terminal(), terminal)));
    // A shared terminal's modes may be another program's, and would pass for the lane's need.
    if (termios modes{}; !terminal.cooked_by_host && ::tcgetattr(user_.screen(), &modes) == 0)
      ::tcsetattr(pty_->master(), TCSANOW, &modes);
    user_.claim();
    return {};
  }

  Result<std::optional<wire::Outcome>> step() {
    const bool listening = pty_ && !pty_->has_keys_waiting();
    const auto keys = listening ? user_.wait() : UserTerminal::Wait{};
    // As unsigned, -1 is the longest.
    const auto patience =
        std::min<unsigned>(keys.milliseconds, pty_ ? pty_->milliseconds_to_next_look() : -1);
    std::array waits{pollfd{signals_.get(), POLLIN}, pollfd{lane_.event_fd(), POLLIN},
                     pollfd{pty_ && pty_open_ ? pty_->master() : -1, POLLIN}, pollfd{keys.fd, POLLIN}};
    if (::poll(waits.data(), waits.size(), static_cast<int>(patience)) < 0 && errno != EINTR)
      return fail_errno("cannot wait for the lane");
    if (pty_) {
      user_.follow(pty_->need());  // Before a prompt is shown, so that its answer is not echoed.
      user_.claim();
      if (waits[2].revents != 0) show_output();
      pty_->type(listening ? user_.read_keys() : "");
    }
    if (waits[0].revents != 0) pass_signal_on();
    if (waits[1].revents == 0) return std::nullopt;

    auto outcome = TRY(lane_.next());
    // A stopped command's children may write on, so this is bounded by what a pty can hold.
    for (int round = 0; pty_ && round < 64 && show_output();) ++round;
    // With nobody there to say `fg`, following a command that stopped itself would outlast its time limit.
    if (!outcome && (std::exchange(stop_asked_, false) || pty_)) {
      user_.stop_job();
      lane_.signal(SIGCONT, Guarded::Reach::kProcessGroup);
    }
    return outcome;
  }

  bool show_output() {
    std::array<char, 16384> buffer;
    const auto count = pty_ ? ::read(pty_->master(), buffer.data(), buffer.size()) : 0;
    if (count > 0) (void)write_all(user_.screen(), std::string_view(buffer.data(), count));
    if (count == 0 || (count < 0 && errno == EIO)) pty_open_ = false;
    return count > 0;
  }

  void pass_signal_on() {
    signalfd_siginfo info{};
    if (::read(signals_.get(), &info, sizeof info) <= 0) return;
    const auto number = static_cast<int>(info.ssi_signo);
    if (const auto terminal = user_.describe();
        terminal && pty_ && (number == SIGWINCH || number == SIGCONT)) {
      pty_->resize(terminal->size);
      if (number == SIGWINCH) return;
    }
    stop_asked_ = stop_asked_ || number == SIGTSTP;
    // What the kernel sends comes from a terminal, and is meant for the whole job.
    const bool whole_job = info.ssi_code == SI_KERNEL || number == SIGTSTP;
    lane_.signal(number, whole_job ? Guarded::Reach::kProcessGroup : Guarded::Reach::kCommand);
  }

  Guarded& lane_;
  UserTerminal& user_;
  UniqueFd signals_;
  std::optional<LaneTerminal> pty_;
  bool pty_open_ = true;
  bool stop_asked_ = false;
};

}  // namespace

Result<wire::Outcome> run_in_foreground(Guarded& lane, UserTerminal& user) {
  auto outcome = Attendant(lane, user).run();
  user.release();
  return outcome;
}

}  // namespace lanekeep::guard
