// Where a lane's commands run: on this kernel, or in a VM. A machine gets a lane-guest running, and judges
// nothing. It has, by design, no way to be asked for a mount. Nothing that comes back from one is trusted.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "common/host/notice.hpp"
#include "common/host/supervisor.hpp"
#include "common/wire/contract.hpp"
#include "common/wire/plan.hpp"
#include "lane/registry/lane.hpp"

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
  // What has changed, and then HOME.
  virtual Result<> get(const Stream& read) = 0;
  [[nodiscard]] virtual std::uint64_t largest_result() const = 0;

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
};

// The machine for a lane of this kind, not yet booted. Fails, with the fix, where none could run it, and then
// leaves nothing behind.
Result<std::unique_ptr<Machine>> choose(registry::Place place, const Needs& needs, const Notify& notify);

}  // namespace lanekeep::machine
