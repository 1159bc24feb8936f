// Ctrl-C, SIGTERM and SIGHUP as events, so that `lane` can tidy up or pass them on.
#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "common/sys/result.hpp"

namespace lanekeep::interruption {

// From now on these signals are queued, and no longer end the process. They do interrupt a blocking call.
Result<> watch(std::initializer_list<int> signals);
Result<> watch();  // SIGINT, SIGTERM, SIGHUP and SIGQUIT.

// Readable while a signal is queued; -1 before `watch`.
int fd();

// Takes the oldest queued signal.
std::optional<int> take();

// Fails once one of the four ending signals has come. Long waits call this between their steps.
Result<> check();

// The signals so far were for the command, which has ended; `check` passes again until the next.
void forget();

// While it lasts, SIGTERM waits.
class TermHeld {
 public:
  TermHeld();
  TermHeld(const TermHeld&) = delete;
  ~TermHeld();

 private:
  sigset_t before_{};
};

// The first ending signal that came, or 0.
int ending_signal();

}  // namespace lanekeep::interruption
