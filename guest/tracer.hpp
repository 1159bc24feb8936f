// Sees each program that a lane starts. A seccomp filter holds every execve(2) until this process, which is
// outside the lane, has read the arguments.
#pragma once

#include <sys/types.h>

#include <optional>
#include <unordered_set>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "common/wire/contract.hpp"
#include "common/wire/plan.hpp"

namespace lanekeep::guest {

class Tracer {
 public:
  Tracer(UniqueFd requests, const wire::Plan& plan);

  [[nodiscard]] int fd() const { return requests_.get(); }
  // Takes what poll(2) said of `fd`, and lets one call go on. Returns the payload of a kExec frame.
  std::optional<std::string> serve(short events);

 private:
  [[nodiscard]] pid_t parent_on_record(pid_t pid) const;

  UniqueFd requests_;
  std::string command_;  // The end of the first payload.
  std::unordered_set<pid_t> on_record_;
};

// The row of a lane's contract, where a trace was asked for.
wire::Protection trace_protection(bool has_tracer, bool has_containers);

}  // namespace lanekeep::guest
