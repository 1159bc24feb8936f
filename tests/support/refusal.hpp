// EXPECT_THAT(space.sh(...), Fails()): the program refused, and did not crash.
#pragma once

#include <csignal>

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

inline auto Fails() {
  return ::testing::Field(
      "status", &Captured::status,
      Not(::testing::AnyOf(0, 128 + SIGILL, 128 + SIGABRT, 128 + SIGBUS, 128 + SIGFPE, 128 + SIGSEGV)));
}

}  // namespace lanekeep::test
