#include "guard/cli/attend.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "guard/cli/console.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::array kPassedOn{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                               SIGUSR2, SIGTSTP, SIGCONT, SIGWINCH};

// A shell's `fg` sends no signal to a job that is running, so one in the background has to look.
constexpr int kForegroundLookMs = 200;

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

// Returns the signal's number.
int pass_signal_on(int signals, Guarded& lane, std::optional<Console>& console) {
  signalfd_siginfo info{};
  if (::read(signals, &info, sizeof info) <= 0) return 0;
  const auto number = static_cast<int>(info.ssi_signo);
  if (console && (number == SIGWINCH || number == SIGCONT)) {
    console->resume();
    console->copy_size();
    if (number == SIGWINCH) return number;
  }
  // What the kernel sends comes from a terminal, and is meant for the whole job.
  const bool whole_job = info.ssi_code == SI_KERNEL || number == SIGTSTP;
  lane.signal(number, whole_job ? Guarded::Reach::kProcessGroup : Guarded::Reach::kCommand);
  return number;
}

// Stops as the command did, so that the user's shell gets its prompt back. Where no shell could resume this
// process the kernel ignores the signal, and the command goes on at once.
void stop_with_command(Guarded& lane, std::optional<Console>& console) {
  if (console) {
    console->drain();
    console->suspend();
  }
  sigset_t stop;
  sigset_t before;
  ::sigemptyset(&stop);
  ::sigaddset(&stop, SIGTSTP);
  ::sigprocmask(SIG_UNBLOCK, &stop, &before);
  ::raise(SIGTSTP);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
  if (console) console->resume();
  lane.signal(SIGCONT, Guarded::Reach::kProcessGroup);
}

}  // namespace

Result<wire::Outcome> attend(Guarded& lane, const std::optional<wire::Terminal>& terminal) {
  const auto signals = TRY(catch_signals());
  std::optional<Console> console;
  if (terminal) console.emplace(*terminal, lane.take_terminal());
  TRY(lane.start());
  for (bool stop_asked = false;;) {
    const auto own = console ? console->waits() : std::array{pollfd{.fd = -1}, pollfd{.fd = -1}};
    std::array waits{own[0], own[1], pollfd{.fd = signals.get(), .events = POLLIN},
                     pollfd{.fd = lane.event_fd(), .events = POLLIN}};
    const bool in_background = terminal && terminal->input && own[0].fd < 0;
    const int ready = ::poll(waits.data(), waits.size(), in_background ? kForegroundLookMs : -1);
    if (ready < 0 && errno != EINTR) return fail_errno("cannot wait for the lane");
    if (console && ready == 0) console->resume();
    if (console) console->serve({waits[0], waits[1]});
    if (waits[2].revents != 0 && pass_signal_on(signals.get(), lane, console) == SIGTSTP) stop_asked = true;
    if (waits[3].revents == 0) continue;
    if (auto outcome = TRY(lane.next())) {
      if (console) console->drain();
      return std::move(*outcome);
    }
    // With nobody there to say `fg`, following a command that stopped itself would outlast its time limit.
    if (std::exchange(stop_asked, false) || console) stop_with_command(lane, console);
  }
}

}  // namespace lanekeep::guard
