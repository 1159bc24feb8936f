// libseccomp tests each allowed call on its own, and the kernel's time to load a filter grows with its
// length.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::guard {

using Instructions = std::vector<sock_filter>;

// What the kernel would answer.
Result<std::uint32_t> run_filter(const Instructions& program, const seccomp_data& call);

// A search over ranges of numbers that answers as `allowlist` does for `architecture`. The allowlist must
// look at no argument, and the result does not check the architecture.
Result<Instructions> condense(const Instructions& allowlist, std::uint32_t architecture);

}  // namespace lanekeep::guard
