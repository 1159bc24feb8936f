#include "common/host/interruption.hpp"

#include <atomic>
#include <csignal>

#include "common/sys/file.hpp"

namespace lanekeep::interruption {
namespace {

// A signal handler can reach only what is global.
int queue_read = -1;
int queue_write = -1;
std::atomic<int> first_ending{0};

void enqueue(int number) {
  const int saved = errno;
  if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) {
    int none = 0;
    first_ending.compare_exchange_strong(none, number);
  }
  const auto byte = static_cast<unsigned char>(number);
  [[maybe_unused]] const auto dropped_if_full = ::write(queue_write, &byte, 1);
  errno = saved;
}

}  // namespace

Result<> watch(std::initializer_list<int> signals) {
  if (queue_read < 0) {
    auto queue = TRY(make_pipe());
    TRY(set_nonblocking(queue.read.get()));
    TRY(set_nonblocking(queue.write.get()));
    queue_read = queue.read.release();
    queue_write = queue.write.release();
  }
  for (const int number : signals) {
    struct sigaction action {};
    // Under nohup, SIGHUP is meant to do nothing.
    if (number == SIGHUP && ::sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      continue;
    action = {};
    action.sa_handler = enqueue;
    if (::sigaction(number, &action, nullptr) != 0) return fail_errno("cannot watch signal ", number);
  }
  return {};
}

Result<> watch() { return watch({SIGINT, SIGTERM, SIGHUP, SIGQUIT}); }

int fd() { return queue_read; }

std::optional<int> take() {
  unsigned char number = 0;
  if (::read(queue_read, &number, 1) != 1) return std::nullopt;
  return number;
}

Result<> check() {
  if (first_ending == 0) return {};
  return tl::unexpected(Error{"interrupted", EINTR});
}

void forget() { first_ending = 0; }

int ending_signal() { return first_ending; }

TermHeld::TermHeld() {
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &term, &before_);
}

TermHeld::~TermHeld() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace lanekeep::interruption
