// Starts one command behind the kernel boundary.
//
// guard/ is a lane's boundary in the kernel. It decides everything first, as a Blueprint, then builds and
// probes it. It trusts the kernel and the request, and neither the command nor what an earlier lane left in
// the work tree.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "common/wire/contract.hpp"
#include "common/wire/outcome.hpp"
#include "common/wire/plan.hpp"
#include "guard/engine.hpp"
#include "guard/host_loopback.hpp"

namespace lanekeep::guard {

// A file or folder shown read-only at `target`, over whatever would be there.
struct Bind {
  std::string source;
  std::string target;
};

struct Request {
  Strings command;
  // The command's variables, with the user's real HOME and PATH. The guard points HOME, TMPDIR and their
  // like at the private folders.
  Environment environment;
  std::string worktree;
  std::string folder;  // Where the command starts.
  wire::Boundary boundary;
  bool private_git = false;  // The work tree's git folders are the lane's own, and as writable as the rest.
  std::string home;  // A folder to show as the private HOME, and keep. Empty: a new one that is not kept.
  std::string temp;  // A folder to serve as TMPDIR where there is no mount namespace. Empty: the guard's own.
  Strings unseen;    // Hidden even where a readable folder holds them.
  std::vector<Bind> binds;           // Left out where there is no mount namespace.
  Strings readable;                  // Shown read-only at their own path, with or without a mount namespace.
  Strings path_first;                // Folders put at the front of PATH, in a login shell too.
  std::vector<std::uint16_t> ports;  // To listen on, at the lane's 127.0.0.1.
  bool listen = true;  // False where there is no network namespace, and the caller listens on them itself.
  std::array<int, 3> streams{0, 1, 2};     // Those that `terminal` claims are ignored.
  std::optional<wire::Terminal> terminal;  // A new pty, as the command's controlling terminal.
  bool entrance = false;  // The caller will serve an Entrance, and answer the lane's queries for names.
  bool trace = false;     // The caller will answer for each execve(2), if the kernel lets it.
  // The caller has found that it is in a container which holds this lane alone. The guard applies what it
  // can.
  bool in_container = false;
  std::optional<Engine> engine;  // Needs every namespace and a cgroup, even under best effort.
};

// Whether this process could give a lane a mount namespace. It costs a trial, so ask only under
// best effort: otherwise `launch` either makes one or fails.
bool can_mount();
bool can_make_network();  // The same, for a network namespace.

// A guarded command. Everything in the lane ends when this object or this process does.
class Guarded {
 public:
  virtual ~Guarded() = default;

  [[nodiscard]] virtual const wire::Contract& contract() const = 0;
  // Lets the command run. Until then the boundary stands, and nothing of the command's has run.
  virtual Result<> start() = 0;

  virtual UniqueFd take_terminal() = 0;                // The pty's master side.
  virtual std::vector<UniqueFd> take_listeners() = 0;  // One for each of `ports`.
  // Set where the caller listens and the kernel allows it. The caller must serve it, and admit only the lane.
  virtual std::optional<HostLoopback> take_host_loopback() { return std::nullopt; }

  // Where the command is traced: the seccomp descriptor on which each execve(2) waits.
  virtual UniqueFd take_exec_requests() { return {}; }

  // The socket for an Entrance, where the request asked for one.
  virtual UniqueFd take_entrance() { return {}; }

  enum class Reach { kCommand, kProcessGroup };
  virtual void signal(int number, Reach reach) = 0;

  // Readable when `next` will not block.
  [[nodiscard]] virtual int event_fd() const = 0;
  // Empty when the command was stopped, as by Ctrl-Z; SIGCONT resumes it. With an outcome, no process of
  // the lane is left. The guard itself keeps the time limit.
  virtual Result<std::optional<wire::Outcome>> next() = 0;

  // Says that this process is about to exit. After an outcome, the destructor then does not wait while
  // the kernel takes the lane's namespaces apart, and leaves the lane's first process for init to collect.
  virtual void expect_exit() {}
};

Result<std::unique_ptr<Guarded>> launch(const Request& request);

}  // namespace lanekeep::guard
