#include "guard/process/keeper.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "common/sys/spawn.hpp"
#include "guard/guard.hpp"
#include "guard/limits/usage.hpp"
#include "guard/process/control.hpp"

namespace lanekeep::guard {
namespace {

using namespace std::chrono_literals;

constexpr auto kRound = 100ms;  // Between looks at the limits and at the host's git folder.
constexpr auto kGrace = 2s;     // From SIGTERM to SIGKILL, when time is up.
constexpr int kTimedOut = 124;
constexpr int kKilled = 128 + SIGKILL;

class Keeper {
 public:
  explicit Keeper(const Charge& charge) : charge_(charge), watcher_(charge.limits) {
    if (limits().time.count() != 0) deadline_ = Watcher::Clock::now() + limits().time;
    sigset_t wanted;
    ::sigemptyset(&wanted);
    ::sigaddset(&wanted, SIGCHLD);
    ::sigaddset(&wanted, SIGHUP);
    signals_.reset(::signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC));
  }

  wire::Outcome keep() {
    for (int entrance = charge_.inside.entrance; !outcome_;) {
      std::array waits{pollfd{.fd = signals_.get(), .events = POLLIN},
                       pollfd{.fd = charge_.control, .events = POLLIN},
                       pollfd{.fd = entrance, .events = POLLIN}};
      if (!signals_ ||
          (::poll(waits.data(), waits.size(), static_cast<int>(kRound.count())) < 0 && errno != EINTR))
        break;
      if (waits[0].revents != 0) take_signals();
      if (waits[1].revents != 0 && !take_note()) break;
      if (waits[2].revents != 0 && !outcome_ && !charge_.inside.serve()) entrance = -1;
      if (!outcome_ && Watcher::Clock::now() >= next_round_) make_round();
    }
    end_all();
    if (timed_out_) return blame({.status = kTimedOut}, wire::Ending::kTimeLimit, limits());
    return outcome_.value_or(wire::Outcome{wire::Ending::kSignaled, kKilled, ""});
  }

 private:
  [[nodiscard]] const wire::Limits& limits() const { return charge_.limits.limits; }

  void take_signals() {
    signalfd_siginfo info{};
    if (::read(signals_.get(), &info, sizeof info) > 0 && info.ssi_signo == SIGHUP &&
        info.ssi_code == SI_KERNEL) {
      // The terminal has gone, and the kernel tells only its session's leader.
      ::kill(-charge_.command, SIGHUP);
      ::kill(-charge_.command, SIGCONT);
    }
    int status = 0;
    for (pid_t pid = 0; !outcome_ && (pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (pid != charge_.command) continue;
      if (WIFSTOPPED(status)) {
        (void)send_note(charge_.control, {.word = Word::kStopped});
      } else {
        outcome_ = watcher_.explain(outcome_of(status));
      }
    }
  }

  // False once the caller has gone.
  [[nodiscard]] bool take_note() const {
    const auto note = receive_note(charge_.control);
    if (!note) return false;
    pass_signal(*note, charge_.command);
    return true;
  }

  void make_round() {
    for (auto& copy : charge_.git_copies) copy.refresh();
    if (charge_.anchors.any_moved())
      outcome_ = {wire::Ending::kSignaled, kKilled, "a protected path was moved"};
    if (const auto limit = watcher_.look()) outcome_ = blame({.status = kKilled}, *limit, limits());
    const auto now = Watcher::Clock::now();
    next_round_ = now + kRound;
    if (!deadline_ || now < *deadline_) return;
    if (timed_out_) outcome_.emplace();
    timed_out_ = true;
    deadline_ = now + kGrace;
    signal_all(SIGTERM);
    signal_all(SIGCONT);
  }

  void signal_all(int number) const {
    if (charge_.own_processes) {
      ::kill(-1, number);
      return;
    }
    for (const auto& member : descendants()) ::kill(member.pid, number);
  }

  void end_all() const {
    // Each death may hand this process new orphans.
    for (pid_t ended = 0; (ended = ::waitpid(-1, nullptr, WNOHANG | __WALL)) >= 0;) {
      if (ended != 0) continue;
      signal_all(SIGKILL);
      ::waitpid(-1, nullptr, __WALL);
    }
  }

  const Charge& charge_;
  Watcher watcher_;
  UniqueFd signals_;
  Watcher::Clock::time_point next_round_ = Watcher::Clock::now() + kRound;
  std::optional<Watcher::Clock::time_point> deadline_;
  bool timed_out_ = false;
  std::optional<wire::Outcome> outcome_;
};

}  // namespace

wire::Outcome outcome_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return {wire::Ending::kExited, shell_status(wait_status), ""};
  const bool foreign = WTERMSIG(wait_status) == SIGSYS;
  return {wire::Ending::kSignaled, shell_status(wait_status),
          foreign ? "the command made a 32-bit system call, which no lane allows; use a 64-bit build" : ""};
}

void pass_signal(const Note& note, pid_t command) {
  const bool group = note.number == SIGCONT || note.detail == static_cast<int>(Guarded::Reach::kProcessGroup);
  if (!group || ::kill(-command, note.number) != 0) ::kill(command, note.number);
}

wire::Outcome keep_lane(const Charge& charge) { return Keeper(charge).keep(); }

}  // namespace lanekeep::guard
