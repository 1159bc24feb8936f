#include "common/sys/spawn.hpp"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "common/sys/debug.hpp"
#include "common/sys/inheritance.hpp"
#include "common/sys/path.hpp"

namespace lanekeep {
namespace {

// Runs between fork and exec, so it allocates nothing. Returns only on failure, with errno set.
void become(const Program& program, const char* path, char* const* argv, char* const* envp,
            const Lifeline& lifeline) {
  std::array<int, 3> copies{};
  for (int i = 0; i < 3; ++i) {
    const int source = program.streams[i] >= 0 ? program.streams[i] : ::open("/dev/null", O_RDWR | O_CLOEXEC);
    if ((copies[i] = ::fcntl(source, F_DUPFD_CLOEXEC, 3)) < 0) return;
  }
  for (int i = 0; i < 3; ++i) {
    if (::dup2(copies[i], i) < 0) return;
  }
  if (program.new_session && ::setsid() < 0) return;
  if (program.terminal >= 0 && ::ioctl(program.terminal, TIOCSCTTY, 0) != 0) return;
  if (const auto& account = program.account) {
    if (::setgroups(0, nullptr) != 0 || ::setgid(account->gid) != 0 || ::setuid(account->uid) != 0) return;
  }
  // After the change of account, which would clear it.
  if (program.dies_with_parent && !die_with(lifeline)) return;
  withhold_unmarked_descriptors();
  if (program.childless) forbid_children();
  if (!program.folder.empty() && ::chdir(program.folder.c_str()) != 0) return;
  for (int number = 1; number < 32; ++number) ::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(path, argv, envp);
}

// Moves what is ready on `fd` into `bytes`, and closes it at its end.
void drain(UniqueFd& fd, std::string& bytes) {
  std::array<char, 65536> buffer;
  const auto count = ::read(fd.get(), buffer.data(), buffer.size());
  if (count > 0) {
    bytes.append(buffer.data(), count);
  } else if (count == 0 || errno != EINTR) {
    fd.reset();
  }
}

}  // namespace

Child::~Child() {
  signal(SIGKILL);
  if (pid_ > 0) (void)wait();
}

void Child::signal(int number) const {
  if (pid_ > 0) ::kill(pid_, number);
}

Result<int> Child::wait() {
  if (pid_ <= 0) return fail("cannot wait twice for one program");
  const pid_t pid = release();
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) return fail_errno("cannot wait for process ", pid);
  }
  debug::log("spawn", "process ", pid, " ended with status ", shell_status(status));
  return shell_status(status);
}

Result<Child> spawn(const Program& program) {
  const auto& name = program.argv.at(0);
  const auto search_path = program.environment ? variable(*program.environment, "PATH") : variable("PATH");
  const auto path = contains(name, "/") ? name : find_program(name, search_path);
  if (!path) return tl::unexpected(Error{concat("cannot run ", name, ": it is not on PATH"), ENOENT});
  if (debug::is_on()) {
    // Not quoted, since that would hide a secret from the redactor.
    debug::log("spawn", *path, ' ', join({program.argv.begin() + 1, program.argv.end()}, " "),
               program.folder.empty() ? "" : ", in ", program.folder);
  }
  const auto assignments = program.environment ? to_assignments(*program.environment) : Strings{};
  const auto argv = to_pointers(program.argv);
  const auto envp = to_pointers(assignments);
  auto failure = TRY(make_pipe());

  const auto lifeline = program.dies_with_parent ? TRY(own_lifeline()) : Lifeline{};
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start ", name);
  if (pid == 0) {
    become(program, path->c_str(), argv.data(), program.environment ? envp.data() : environ, lifeline);
    const int code = errno;
    ::_exit(::write(failure.write.get(), &code, sizeof code) > 0 ? 127 : 126);
  }
  debug::log("spawn", name_of(name), " is process ", pid);
  Child child(pid);
  failure.write.reset();
  const auto reported = TRY(read_all(failure.read.get()));
  if (reported.size() != sizeof errno) return child;
  std::memcpy(&errno, reported.data(), sizeof errno);
  return fail_errno("cannot run ", name);
}

Result<Captured> capture(Program program, const CaptureOptions& options) {
  using Clock = std::chrono::steady_clock;
  // Input goes by socket, where a reader that has left raises no SIGPIPE.
  auto [feed, input_end] = TRY(make_socket_pair());
  if (!options.input.empty()) TRY(set_nonblocking(feed.get()));  // macOS ignores MSG_DONTWAIT on a send.
  auto out = TRY(make_pipe());
  auto err = TRY(make_pipe());
  program.streams = {options.input.empty() ? -1 : input_end.get(), out.write.get(), err.write.get()};
  auto child = TRY(spawn(program));
  input_end.reset();
  out.write.reset();
  err.write.reset();

  Captured captured;
  auto input = options.input;
  const auto deadline = Clock::now() + options.timeout;
  while (out.read || err.read) {
    if (input.empty()) feed.reset();
    int wait_ms = -1;
    if (options.timeout.count() > 0) {
      wait_ms =
          static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count());
      if (wait_ms <= 0) {
        errno = ETIMEDOUT;
        return fail_errno(program.argv[0], " did not finish in ", options.timeout.count(), " ms");
      }
    }
    std::array<pollfd, 3> ready{{{feed.get(), POLLOUT}, {out.read.get(), POLLIN}, {err.read.get(), POLLIN}}};
    if (::poll(ready.data(), ready.size(), wait_ms) < 0 && errno != EINTR) return fail_errno("cannot poll");
    if (ready[0].revents != 0) {
      const auto sent = ::send(feed.get(), input.data(), input.size(), MSG_NOSIGNAL);
      if (sent >= 0 || errno != EAGAIN) input.remove_prefix(sent >= 0 ? sent : input.size());
    }
    if (ready[1].revents != 0) drain(out.read, captured.out);
    if (ready[2].revents != 0) drain(err.read, captured.err);
    if (captured.out.size() > options.limit || captured.err.size() > options.limit) {
      errno = EFBIG;
      return fail_errno(program.argv[0], " printed more than ", options.limit, " bytes");
    }
  }
  feed.reset();
  captured.status = TRY(child.wait());
  return captured;
}

Result<std::string> output_of(const Program& program, const CaptureOptions& options) {
  auto captured = TRY(capture(program, options));
  if (captured.status == 0) return std::move(captured.out);
  return fail(name_of(program.argv[0]), " exited with status ", captured.status, ": ", trim(captured.err));
}

std::optional<std::string> find_program(std::string_view name, std::string_view search_path) {
  for (const auto& folder : split(search_path, ':')) {
    auto path = path_join(folder, name);
    if (::access(path.c_str(), X_OK) == 0 && !is_folder(path)) return path;
  }
  return std::nullopt;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace lanekeep
