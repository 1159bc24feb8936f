// Which system calls a lane may make. The build compiles these tables; nothing here runs in a lane.
//
// guard/seccomp/ turns tables of system calls into filters. It trusts libseccomp, and takes no input but
// those tables.
#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::guard {

enum class Filter {
  kStandard,
  kCompat,
  // Added to one of the above where a lane has no network namespace.
  kNoInternet,
  kTcpOnly,
  kAskForSockets,  // Added to kTcpOnly; see HostLoopback.
  kAskBeforeExec,  // For a lane that is traced.
};

using Filters = unsigned;
constexpr Filters only(Filter filter) { return 1U << static_cast<unsigned>(filter); }

struct Allowed {
  Filters filters;
  std::string_view calls;  // Names, with spaces between. An architecture skips those that it lacks.
  std::string_view why;
};

struct Condition {
  enum class Test { kNone, kMaskedEqual, kAbove, kNotEqual };
  Test test = Test::kNone;
  unsigned argument = 0;
  std::uint64_t value = 0;
  std::uint64_t mask = 0;
};

inline constexpr int kCallerAnswers = 0;  // In place of an errno.

// Checked first. A call that no row names gets ENOSYS, as on an older kernel, so that runtimes fall back.
struct Refused {
  Filters filters;
  std::string_view calls;
  int error;
  std::string_view why;
  Condition when;
  Condition and_when;
};

std::span<const Allowed> allowed_calls();
std::span<const Refused> refused_calls();

// The number of a call that is newer than the oldest libseccomp that we build with, or -1.
int recent_call_number(std::string_view name);

// The BPF program for an architecture, by libseccomp's name ("x86_64", "aarch64"); empty is this machine's.
Result<std::vector<sock_filter>> compile_filter(Filter filter, const std::string& architecture = {});

}  // namespace lanekeep::guard
