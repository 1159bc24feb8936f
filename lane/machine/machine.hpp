// Where a lane runs. A provider gets a lane-guest running and hands back what changed; it judges
// nothing. It has, by design, no way to be asked for a mount.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "common/host/supervisor.hpp"
#include "common/wire/contract.hpp"
#include "common/wire/plan.hpp"
#include "evidence/baseline.hpp"

namespace lanekeep::provider {

struct Collected {
  evidence::Findings findings;
  std::string root;  // The folder that holds the changed files' new content.
};

// One lane's place. Destroying it closes it.
class Site {
 public:
  virtual ~Site() = default;

  // The plan as this site's supervisor needs it: its paths, and its base environment.
  [[nodiscard]] virtual wire::Plan adapt(wire::Plan plan) const = 0;
  virtual Result<Supervisor> start_supervisor() = 0;
  // The error of a lost supervisor, with what the site knows of its cause.
  [[nodiscard]] virtual Error explain(Error error) const { return error; }
  // The setup is over. Returns what it changed, which `collect` must not report as the lane's. In place,
  // the caller sees to that by taking the baseline anew.
  virtual Result<evidence::Findings> settle() = 0;
  virtual Result<Collected> collect() = 0;
  // Safe to repeat.
  virtual Result<> close() = 0;

  // The protections that the site itself adds to the guard's.
  [[nodiscard]] virtual wire::Contract contract() const = 0;
  // Adds the site's own fields, such as `image`, to the run's manifest.
  virtual void describe(nlohmann::ordered_json& manifest) const = 0;
};

// Ignored paths to copy into a site that does not share the host's files.
struct Carried {
  std::string from;
  Strings paths;  // Relative to `from`, and to the work tree.
};

class Provider {
 public:
  virtual ~Provider() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  // `baseline` outlives the site. `lane_folder` is the lane's own folder in lanekeep's state; the site
  // starts with the `home` and any `result` in it, and leaves them there for the next.
  virtual Result<std::unique_ptr<Site>> open(const wire::Plan& plan, const evidence::Baseline& baseline,
                                             const std::string& lane_folder, const Carried& carried) = 0;
};

}  // namespace lanekeep::provider
