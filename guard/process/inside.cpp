#include "guard/process/inside.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/sys/file.hpp"
#include "common/wire/plan.hpp"
#include "guard/process/command.hpp"
#include "guard/process/control.hpp"
#include "guard/process/keeper.hpp"
#include "guard/process/streams.hpp"

namespace lanekeep::guard {
namespace {

// Landlock gives each confined process a domain of its own, and its scopes would keep a visitor from the
// lane's other processes. Where a namespace already holds only the lane's, they have nothing else to keep
// out.
const Blueprint& adapt_for_visitor(const Inside& inside, const wire::Plan& plan) {
  auto& blueprint = inside.blueprint;
  const auto& has = blueprint.features;
  if (has.processes || has.in_container) blueprint.ruleset.scope_signals = false;
  if ((has.network || has.in_container) && !inside.has_engine)
    blueprint.ruleset.scope_abstract_sockets = false;
  for (const auto& [name, value] : plan.environment) blueprint.environment[name] = value;
  blueprint.must_write.clear();  // The lane may have changed their modes, and is then most in need of a look.
  return blueprint;
}

// When the caller goes, the command is hung up on, as by a terminal that closes.
Result<wire::Outcome> attend_visitor(pid_t command, int control) {
  sigset_t wanted;
  ::sigemptyset(&wanted);
  ::sigaddset(&wanted, SIGCHLD);
  const UniqueFd signals(::signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!signals) return fail_errno("cannot watch the command");
  while (true) {
    if (int status = 0; ::waitpid(command, &status, WNOHANG | WUNTRACED) == command) {
      if (!WIFSTOPPED(status)) return outcome_of(status);
      (void)send_note(control, {.word = Word::kStopped});
    }
    std::array waits{pollfd{signals.get(), POLLIN}, pollfd{control, POLLIN}};
    ::poll(waits.data(), waits.size(), -1);
    signalfd_siginfo info{};
    std::ignore = ::read(signals.get(), &info, sizeof info);
    if (waits[1].revents == 0) continue;
    const auto note = receive_note(control);
    if (!note) break;
    pass_signal(*note, command);
  }
  ::kill(-command, SIGHUP);
  ::kill(-command, SIGCONT);
  return wire::Outcome{};
}

// In a fork of the first process, which is to this command what that one is to the lane's.
Result<wire::Outcome> host_visitor(Inside inside, const Note& note, int& control) {
  const auto plan = TRY(wire::decode_plan(TRY(read_all(note.descriptors.at(1).get()))));
  std::array streams{-1, -1, -1};
  for (std::size_t stream = 0, next = 2; stream < streams.size(); ++stream) {
    if ((note.number >> stream & 1) != 0) streams[stream] = note.descriptors.at(next++).get();
  }
  ::setsid();
  TRY(keep_only(streams, {&control, &inside.entrance, &inside.cgroup}));
  Streams own;
  const auto& blueprint = adapt_for_visitor(inside, plan);
  auto master = plan.terminal ? TRY(own.open_terminal(*plan.terminal)) : UniqueFd();
  CommandSetup setup{blueprint, plan.command, control, own.terminal(), inside.cgroup, {}, inside.entrance};
  if (master) setup.for_caller.push_back(master.get());
  std::optional<wire::Outcome> not_started;
  const pid_t command = TRY(start_command(setup, not_started));
  master.reset();
  ::close(inside.entrance);
  own.release();
  if (not_started) return *not_started;
  return attend_visitor(command, control);
}

Result<> admit_visitor(const Inside& inside, const Note& note) {
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process in the lane");
  if (pid > 0) return {};
  int control = note.descriptors[0].get();
  const auto outcome = host_visitor(inside, note, control);
  (void)send_note(control, outcome ? Note{Word::kEnded, outcome->status, static_cast<int>(outcome->ending),
                                          outcome->reason}
                                   : Note{.word = Word::kFailed, .text = outcome.error().message});
  ::_exit(0);
}

// A socket, and a table in /proc/net, belong for good to the network in which they were opened.
Result<> lend_network(const Inside& inside, const Note& note) {
  if (const auto& has = inside.blueprint.features; !has.network && !has.in_container)
    return fail("this lane has no network of its own");
  std::vector<UniqueFd> opened;
  if (note.word == Word::kWantSocket) {
    opened.emplace_back(::socket(note.number, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  } else {
    for (const auto* table : {"/proc/self/net/tcp", "/proc/self/net/tcp6"})
      opened.emplace_back(::open(table, O_RDONLY | O_CLOEXEC));
  }
  std::vector<int> descriptors;
  for (const auto& fd : opened) {
    if (fd) descriptors.push_back(fd.get());
  }
  return send_note(note.descriptors[0].get(), {.word = Word::kReady}, descriptors);
}

}  // namespace

void Inside::announce(UniqueFd resolver) const {
  (void)send_note(entrance, {.word = Word::kRunning},
                  resolver ? std::vector{resolver.get()} : std::vector<int>{});
}

bool Inside::serve() const {
  const auto note = receive_note(entrance);
  if (!note) return false;
  if (note->descriptors.empty()) return true;
  const auto served = note->word == Word::kVisit ? admit_visitor(*this, *note) : lend_network(*this, *note);
  if (!served)
    (void)send_note(note->descriptors[0].get(), {.word = Word::kFailed, .text = served.error().message});
  return true;
}

}  // namespace lanekeep::guard
