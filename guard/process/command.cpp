#include "guard/process/command.hpp"

#include <sys/syscall.h>

#include <csignal>

#include "common/sys/file.hpp"
#include "common/sys/spawn.hpp"
#include "guard/kernel/privileges.hpp"
#include "guard/process/control.hpp"

namespace lanekeep::guard {
namespace {

constexpr int kSetupFailed = 125;
constexpr int kNotRunnable = 126;
constexpr int kNotFound = 127;

Result<> confine_command(const CommandSetup& setup) {
  const auto& blueprint = setup.blueprint;
  // A group of its own, whose parent is in the same session: Ctrl-Z stops no other kind.
  if (::setpgid(0, 0) != 0 || (setup.terminal >= 0 && ::tcsetpgrp(setup.terminal, ::getpid()) != 0)) {
    return fail_errno("cannot give the command a process group");
  }
  if (setup.cgroup >= 0 && ::write(setup.cgroup, "0", 1) != 1)
    return fail_errno("cannot join the lane's cgroup");
  if (::chdir(blueprint.folder.c_str()) != 0) {
    return fail_errno("cannot start in ", blueprint.folder, ", which the lane must be able to see");
  }
  TRY(restrict_self(blueprint.ruleset));
  for (const auto filter : blueprint.filters) TRY(load_filter(filter));
  return {};
}

// The contract rests on these, and not on the calls above having returned 0.
Result<> probe_boundary(const Blueprint& blueprint) {
  for (const auto& path : blueprint.must_write) {
    if (::access(path.c_str(), W_OK) == 0) continue;
    return fail(
        "the lane could not write ", path, " (", std::strerror(errno),
        "); run as its owner, since a lane has no power over other users' files, or use the locked profile");
  }
  for (const auto& path : blueprint.must_not_write) {
    if (::access(path.c_str(), W_OK) == 0) return fail(path, " is still writable in the lane");
  }
  if (has_privileges() || (blueprint.features.mounts && ::geteuid() == 0))
    return fail("the lane still has privileges");
  // Unfiltered, this call fails with EINVAL.
  if (blueprint.features.seccomp && (::syscall(SYS_clone3, nullptr, 0) != -1 || errno != ENOSYS)) {
    return fail("the system call filter is not in force");
  }
  return {};
}

void reset_signals() {
  for (int number = 1; number < NSIG; ++number) ::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

// Returns only if the command cannot be run.
wire::Outcome execute(const Strings& command, const Blueprint& blueprint) {
  const auto& name = command.front();
  auto path =
      contains(name, "/") ? name : find_program(name, variable(blueprint.environment, "PATH")).value_or("");
  if (path.empty()) {
    return {wire::Ending::kNotStarted, kNotFound,
            name + ": command not found; install it, or put its folder on PATH"};
  }
  if (!contains(path, "/")) path = "./" + path;
  const auto assignments = to_assignments(blueprint.environment);
  const auto arguments = to_pointers(command);
  const auto variables = to_pointers(assignments);
  if (auto limited = apply_rlimits(blueprint.limits); !limited) {
    return {wire::Ending::kNotStarted, kSetupFailed, limited.error().message};
  }
  reset_signals();
  ::execvpe(path.c_str(), arguments.data(), variables.data());  // Gives a script without "#!" to the shell.
  const int error = errno;
  if (error != ENOENT)
    return {wire::Ending::kNotStarted, kNotRunnable, concat("cannot run ", name, ": ", std::strerror(error))};
  return {wire::Ending::kNotStarted, kNotFound,
          concat(name, path_exists(path) ? ": its interpreter is not found" : ": command not found",
                 "; if it is outside the work tree, show its folder with --read")};
}

Result<> report_ready(const CommandSetup& setup) {
  TRY(confine_command(setup));
  auto for_caller = setup.for_caller;
  UniqueFd requests;
  if (setup.blueprint.features.host_loopback) {
    requests = TRY(load_asking_filter(Filter::kAskForSockets));
    if (setup.entrance >= 0) {
      TRY(send_note(setup.entrance, {.word = Word::kLoopback}, std::array{requests.get()}));
    } else {
      for_caller.push_back(requests.get());
    }
  }
  if (setup.blueprint.features.trace && setup.entrance < 0) {
    requests = TRY(load_asking_filter(Filter::kAskBeforeExec));
    for_caller.push_back(requests.get());
  }
  TRY(probe_boundary(setup.blueprint));
  return send_note(setup.control, {.word = Word::kReady}, for_caller);
}

[[noreturn, gnu::noinline]] void become_command(const CommandSetup& setup,
                                                std::optional<wire::Outcome>& not_started) {
  const auto ready = report_ready(setup);
  if (!ready) {
    (void)send_note(setup.control, {.word = Word::kFailed, .text = ready.error().message});
    ::_exit(kSetupFailed);
  }
  if (const auto note = receive_note(setup.control); !note || note->word != Word::kStart)
    ::_exit(kSetupFailed);
  ::_exit(not_started.emplace(execute(setup.command, setup.blueprint)).status);
}

}  // namespace

Result<pid_t> start_command(const CommandSetup& setup, std::optional<wire::Outcome>& not_started) {
  // The parent has one thread, and it sleeps until the exec, so the child may use their shared memory freely.
  const pid_t pid = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) become_command(setup, not_started);
  if (pid < 0) return fail_errno("cannot start the command");
  return pid;
}

}  // namespace lanekeep::guard
