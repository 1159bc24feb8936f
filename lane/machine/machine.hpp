// Where a lane's commands run: on this kernel, in a VM, or in a container. A machine gets a lane-guest
// running, and judges nothing. It has, by design, no way to be asked for a mount. Nothing that comes back
// from one is trusted.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "common/host/notice.hpp"
#include "common/host/supervisor.hpp"
#include "common/wire/contract.hpp"
#include "common/wire/plan.hpp"
#include "lane/machine/choice.hpp"

namespace lanekeep::machine {

// The files of a machine that shares none with the host. They cross as archives, each a stream.
class Disk {
 public:
  using Stream = std::function<Result<>(int fd)>;

  virtual ~Disk() = default;

  // Unpacks a work tree and a HOME, as near to the host's `worktree` as can be. `write` may be called again.
  virtual Result<> put(const std::string& worktree, const Stream& write) = 0;
  // What has changed so far, which from now on counts as having been there.
  virtual Result<> settle(const Stream& read) = 0;
  // What has changed, while the command runs.
  virtual Result<> peek(const Stream& read) = 0;
  // What has changed, and then HOME. Fails with EPIPE if the machine is out of reach.
  virtual Result<> get(const Stream& read) = 0;
  [[nodiscard]] virtual std::uint64_t largest_result() const = 0;

  // The machine is to last until this process has ended too, which may `get` and destroy it.
  virtual Result<> share_with(pid_t rescuer) = 0;

  // After `get` has failed: keeps the machine for a while, and says how to fetch the work. Empty if it
  // cannot.
  virtual std::string keep_for_rescue() = 0;
};

// A machine that holds anything of its own gives that up with this object too.
class Machine {
 public:
  virtual ~Machine() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;

  // `folder` is the lane's own, and `plan` is that of its command.
  virtual Result<> boot(const wire::Plan& plan, const registry::LaneFolder& folder) = 0;
  // Starts a supervisor for one command, and changes `plan` to what that needs: its paths, its variables.
  virtual Result<Supervisor> exec(wire::Plan& plan) = 0;
  // Safe to repeat.
  virtual Result<> destroy() = 0;
  // The protections that the machine itself adds to the guard's.
  [[nodiscard]] virtual wire::Contract contract() const { return {}; }

  // The error of a lost supervisor, with what the machine knows of its cause.
  [[nodiscard]] virtual Error explain(Error error) const { return error; }
  // Adds the machine's own fields, such as `image`, to the run's manifest.
  virtual void describe(nlohmann::ordered_json& /*manifest*/) const {}
  // Null where the machine works on the host's own files.
  virtual Disk* disk() { return nullptr; }
};

struct Needs {
  wire::Boundary boundary;
  bool containers = false;
  std::string worktree;  // No program in there is run.
};

// That machine, not yet booted. Fails, with the fix, where it could not run the lane, and then leaves nothing
// behind. What `choice` leaves to settings that can change, such as the context, is filled in.
Result<std::unique_ptr<Machine>> choose(Choice& choice, const Needs& needs, const Notify& notify);

// The first of this machine, a VM, Docker and Podman that could run a lane now. `image` may be empty.
Result<Kind> first_that_works(const std::string& image, const std::string& worktree);

}  // namespace lanekeep::machine
