#include "lane/cli/background.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/output.hpp"
#include "common/wire/json.hpp"
#include "common/wire/words.hpp"
#include "lane/cli/command.hpp"
#include "lane/relay/own_process.hpp"

namespace lanekeep::cli {
namespace {

// The first word of the fork's one message.
constexpr const char* kForkDetached = "detached";  // Then the lane's name.
constexpr const char* kForkEnded =
    "ended";  // Then the exit status and the lane. The manifest follows, as bytes.
constexpr const char* kForkFailed = "failed";  // Then errno, the message, the conflict and any signal.

constexpr std::array kPassedSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH};

pid_t fork_to_signal = 0;  // A signal handler can reach only what is global.

// The terminal's signals go to the whole job, so the fork has had those. Its hang-up may come only here.
void pass_to_fork(int number, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  if (number == SIGHUP || (number != SIGCHLD && info->si_pid != 0 && info->si_pid != fork_to_signal))
    ::kill(fork_to_signal, number);
  errno = saved;
}

// Whoever reads a pipe that `lane` was given waits until its last writer has closed it.
std::vector<int> withhold_inherited_pipes() {
  std::vector<int> pipes;
  for (const auto& name : list_folder("/dev/fd").value_or(Strings{})) {
    const auto fd = static_cast<int>(parse_number(name).value_or(0));
    struct stat status {};
    if (fd <= STDERR_FILENO || ::fcntl(fd, F_GETFD) != 0 || ::fstat(fd, &status) != 0 ||
        S_ISREG(status.st_mode))
      continue;
    ::fcntl(fd, F_SETFD, FD_CLOEXEC);
    pipes.push_back(fd);
  }
  return pipes;
}

void leave_session(const std::vector<int>& inherited) {
  run::end_with_parent(false);
  std::signal(SIGHUP, SIG_IGN);
  ::setsid();
  for (const int fd : inherited) ::close(fd);
  if (const auto nothing = open_file("/dev/null", O_RDWR)) {
    for (const int stream : {0, 1, 2}) ::dup2(nothing->get(), stream);
  }
}

[[noreturn]] void be_the_fork(int starter, run::Detaching detaching, const run::Listener& listener,
                              const LaneRunner& work) {
  run::end_with_parent(detaching != run::Detaching::kByKeysOrLoss);
  const auto inherited = withhold_inherited_pipes();
  bool detached = false;
  std::string conflict;
  std::optional<std::pair<registry::Lane, Json>> closing;
  const auto ended = work(
      [&](const run::Event& event) {
        if (const auto* left = std::get_if<run::Detached>(&event);
            left != nullptr && !std::exchange(detached, true)) {
          leave_session(inherited);
          (void)wire::send_words(starter, {kForkDetached, left->lane});
        }
        // The listener hears the verdict in the first process, where its caller goes on.
        const auto* verdict = std::get_if<run::Closing>(&event);
        if (verdict == nullptr) return listener(event);
        closing.emplace(verdict->lane, verdict->manifest);
        return Result<>();
      },
      conflict);
  if (!detached && ended) {
    (void)wire::send_words(
        starter, {kForkEnded, concat(exit_status_after_output("lane", ended->exit_status, kOwnFailure)),
                  closing ? closing->first.name : ""});
    (void)write_all(starter, ended->manifest);
  } else if (!detached) {
    if (closing) (void)listener(run::Closing{closing->first, closing->second});
    (void)wire::send_words(starter, {kForkFailed, concat(ended.error().code), ended.error().message, conflict,
                                     concat(interruption::ending_signal())});
  }
  ::_exit(0);
}

// While it lasts, the fork gets this process's signals.
class StandingIn {
 public:
  explicit StandingIn(pid_t fork) {
    fork_to_signal = fork;
    struct sigaction action {};
    action.sa_sigaction = pass_to_fork;
    action.sa_flags = SA_SIGINFO;
    for (const int number : kPassedSignals) {
      ::sigaction(number, nullptr, &before_[number]);
      if (number != SIGHUP || before_[number].sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
    }
    ::sigaction(SIGCHLD, &action, &before_[SIGCHLD]);
  }
  StandingIn(const StandingIn&) = delete;
  ~StandingIn() {
    for (const auto& [number, action] : before_) ::sigaction(number, &action, nullptr);
  }

  // Until the fork has something to say, or has gone. The shell watches this process, so it stops when that
  // does.
  static void wait(int link) {
    for (pollfd message{link, POLLIN}; ::poll(&message, 1, 1000) <= 0;) {
      siginfo_t stop{};
      if (::waitid(P_PID, fork_to_signal, &stop, WSTOPPED | WNOHANG) != 0 || stop.si_pid == 0) continue;
      struct sigaction plain {};
      struct sigaction own {};
      plain.sa_handler = SIG_DFL;
      ::sigaction(SIGTSTP, &plain, &own);
      ::raise(SIGTSTP);
      ::sigaction(SIGTSTP, &own, nullptr);
      ::kill(fork_to_signal, SIGCONT);
    }
  }

 private:
  std::map<int, struct sigaction> before_;
};

}  // namespace

bool has_whole_terminal(const run::StreamChoice& streams) {
  return streams.allow_terminal && ::isatty(streams.fds[0]) == 1 && ::isatty(streams.fds[1]) == 1;
}

void reset_terminal(int fd, const termios& modes) {
  if (::tcgetpgrp(fd) != ::getpgrp()) return;
  (void)write_all(fd, "\x18\x1b[<99u\x1b[?1047l\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b[?25h\x1b[0m\r\n");
  ::tcsetattr(fd, TCSAFLUSH, &modes);
}

void say_how_to_return(const std::string& lane) {
  console::say(concat(lane, " runs on, detached; to return to it: lane attach ", lane));
}

Result<run::Ended> run_detachably(run::StreamChoice& streams, const run::Listener& listener,
                                  std::string& conflict, const LaneRunner& work) {
  if (streams.detaching == run::Detaching::kNever) return work(listener, conflict);
  termios modes{};
  const bool has_modes =
      streams.detaching != run::Detaching::kAtOnce && ::tcgetattr(streams.fds[0], &modes) == 0;
  auto [ours, theirs] = TRY(make_socket_pair());
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start the lane's process");
  if (pid == 0) {
    ours.reset();
    be_the_fork(streams.starter = theirs.get(), streams.detaching, listener, work);
  }
  theirs.reset();
  Child fork(pid);
  std::optional<StandingIn> standing_in(std::in_place, pid);
  StandingIn::wait(ours.get());
  auto words = wire::receive_words(ours.get()).value_or(wire::Words{}).words;
  words.resize(5);
  const auto number = [&](std::size_t index) {
    return static_cast<int>(parse_number(words[index]).value_or(0));
  };
  if (words[0] == kForkDetached) {
    fork.release();
    say_how_to_return(words[1]);
    return run::Ended{.detached = words[1]};
  }
  auto manifest = read_all(ours.get(), SIZE_MAX / 2);
  const int status = TRY(fork.wait());
  standing_in.reset();
  if (words[0] == kForkEnded) {
    run::Ended ended{number(1), TRY(std::move(manifest))};
    if (ended.manifest.empty()) return ended;
    const auto lane = TRY(TRY(registry::Registry::open()).find(words[2]));
    const auto json = TRY(parse_json(ended.manifest));
    TRY(listener(run::Closing{lane, json}));
    return ended;
  }
  if (words[0] != kForkFailed) {
    if (has_modes) reset_terminal(streams.fds[0], modes);
    return fail("the process that ran the lane ended with status ", status,
                "; `lane list` shows what is left of its work");
  }
  conflict = words[3];
  TRY(interruption::watch());
  if (number(4) != 0) ::raise(number(4));  // So that it decides the exit status here too.
  return tl::unexpected(Error{words[2], number(1)});
}

}  // namespace lanekeep::cli
