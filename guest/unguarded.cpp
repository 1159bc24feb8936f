#include "guest/unguarded.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "common/sys/spawn.hpp"

namespace lanekeep::guest {
namespace {

class Unguarded final : public guard::Guarded {
 public:
  ~Unguarded() override { Unguarded::signal(SIGKILL, Reach::kProcessGroup); }

  Result<> prepare(const guard::Request& request) {
    program_ = {.argv = request.command,
                .environment = request.environment,
                .folder = request.folder,
                .new_session = true,
                .dies_with_parent = true};
    auto streams = request.streams;
    if (const auto& terminal = request.terminal) {
      const winsize size{terminal->size.rows, terminal->size.columns};
      int master = -1;
      if (::openpty(&master, &program_.terminal, nullptr, nullptr, &size) != 0)
        return fail_errno("cannot make a pty");
      master_.reset(master);
      held_.emplace_back(program_.terminal);
      for (const int fd : {master, program_.terminal}) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
      const std::array claimed{terminal->input, terminal->output, terminal->errors};
      for (int i = 0; i < 3; ++i) streams[i] = claimed[i] ? program_.terminal : streams[i];
    }
    for (int i = 0; i < 3; ++i)
      program_.streams[i] = held_.emplace_back(::fcntl(streams[i], F_DUPFD_CLOEXEC, 3)).get();
    return {};
  }

  Result<> start() override {
    auto child = spawn(program_);
    held_.clear();
    if (!child) {
      not_started_ = {wire::Ending::kNotStarted, child.error().code == ENOENT ? 127 : 126,
                      child.error().message};
      ended_ = TRY(open_file("/dev/null", O_RDONLY));  // Always readable.
      return {};
    }
    pid_ = child->release();
    ended_.reset(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
    if (!ended_) return fail_errno("cannot watch the command");
    return {};
  }

  Result<std::optional<wire::Outcome>> next() override {
    if (pid_ == 0) return not_started_;
    int status = 0;
    if (::waitpid(std::exchange(pid_, 0), &status, 0) < 0) return fail_errno("cannot wait for the command");
    return wire::Outcome{WIFSIGNALED(status) ? wire::Ending::kSignaled : wire::Ending::kExited,
                         shell_status(status)};
  }

  void signal(int number, Reach reach) override {
    if (pid_ > 0) ::kill(reach == Reach::kCommand ? pid_ : -pid_, number);
  }

  [[nodiscard]] const wire::Contract& contract() const override { return contract_; }
  [[nodiscard]] int event_fd() const override { return ended_.get(); }
  UniqueFd take_terminal() override { return std::move(master_); }
  std::vector<UniqueFd> take_listeners() override { return {}; }

 private:
  wire::Contract contract_;
  Program program_;
  std::vector<UniqueFd> held_;
  UniqueFd master_;
  UniqueFd ended_;
  pid_t pid_ = 0;
  wire::Outcome not_started_;
};

}  // namespace

Result<std::unique_ptr<guard::Guarded>> launch_unguarded(const guard::Request& request) {
  auto command = std::make_unique<Unguarded>();
  TRY(command->prepare(request));
  return command;
}

}  // namespace lanekeep::guest
