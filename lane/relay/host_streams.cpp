#include "lane/relay/host_streams.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/sys/file.hpp"
#include "common/sys/system.hpp"

namespace lanekeep::run {
namespace {

constexpr int kFullPipeLookMs = 50;

UniqueFd copy_of(int fd) { return UniqueFd(::fcntl(fd, F_DUPFD_CLOEXEC, 3)); }

// O_NONBLOCK on the user's own descriptor would reach every process that shares it. A pipe opened anew
// has its own flags. Anything else is written as it is, which at worst makes `lane` wait.
UniqueFd sink_for(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode)) {
    if (auto own = reopen_pipe(fd, O_WRONLY | O_NONBLOCK)) return std::move(*own);
  }
  return copy_of(fd);
}

}  // namespace

HostStreams::HostStreams(const StreamChoice& choice)
    : fds_(choice.fds),
      terminal_(std::in_place, choice.allow_terminal ? choice.fds : std::array{-1, -1, -1}) {
  if (choice.detaching != Detaching::kNever)
    detachable_ = std::make_unique<Detachable>(terminal_, choice.detaching, choice.starter);
}

bool HostStreams::errors_join_output() {
  struct stat output {};
  struct stat errors {};
  return !terminal().is_stream(1) && ::fstat(fds_[1], &output) == 0 && ::fstat(fds_[2], &errors) == 0 &&
         output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

void HostStreams::describe(wire::Plan& plan) {
  if (detachable_ && !detachable_->is_attached()) {
    // As large as the operator's window, in which it is most likely to be attached.
    const auto own = UserTerminal(fds_).describe();
    plan.terminal = {own && own->size.rows != 0 ? own->size : wire::TerminalSize{}};
    return;
  }
  plan.errors_join_output = errors_join_output();
  if (const auto own = terminal().describe()) plan.terminal = own;
}

Result<> HostStreams::attach(wire::Channel& channel, const wire::Plan& plan, UniqueFd pty) {
  if (!detachable_ || detachable_->is_attached()) {
    if (!terminal().is_stream(0)) channel.add_source(wire::kInputStream, copy_of(fds_[0]));
    if (!terminal().is_stream(1)) channel.add_sink(wire::kOutputStream, sink_for(fds_[1]));
    if (!terminal().is_stream(2)) channel.add_sink(wire::kErrorStream, sink_for(fds_[2]));
    if (terminal().screen() < 0) return {};
  }

  if (pty) {
    keys_ = copy_of(pty.get());
  } else {
    auto pipe = TRY(make_pipe());
    keys_ = std::move(pipe.write);
    channel.add_source(wire::kTerminalStream, std::move(pipe.read));
  }
  if (detachable_) {
    TRY(detachable_->start(channel, plan.terminal.value_or(wire::Terminal{}).size, std::move(pty)));
  } else {
    channel.add_sink(wire::kTerminalStream, copy_of(terminal().screen()));
  }
  return set_nonblocking(keys_.get());
}

void HostStreams::close_output() {
  if (fds_[1] != STDOUT_FILENO || terminal().is_stream(1)) return;
  if (const auto nothing = open_file("/dev/null", O_WRONLY)) ::dup2(nothing->get(), STDOUT_FILENO);
}

UserTerminal::Wait HostStreams::pass_keys() {
  if (!keys_) return {};
  terminal().claim();
  if (unsent_keys_.empty()) unsent_keys_ = detachable_ ? detachable_->read_keys() : terminal().read_keys();
  if (unsent_keys_.empty()) return terminal().wait();
  const auto count = ::write(keys_.get(), unsent_keys_.data(), unsent_keys_.size());
  if (count > 0) unsent_keys_.erase(0, count);
  return unsent_keys_.empty() ? terminal().wait() : UserTerminal::Wait{.milliseconds = kFullPipeLookMs};
}

}  // namespace lanekeep::run
