// What differs between Docker or Podman and Kubernetes: how a lane's container is made, reached and removed.
//
// lane/machine/container/ trusts the operator's engine or cluster, though it reads back what that made. It
// trusts nothing that comes out of a container.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "common/host/notice.hpp"
#include "common/wire/boundary.hpp"
#include "common/wire/contract.hpp"
#include "lane/machine/container/client.hpp"

namespace lanekeep::machine {

// What a container gets unless the lane asks for other limits.
inline constexpr wire::Limits kUsualContainerLimits{.time = std::chrono::hours(8),
                                                    .memory = std::uint64_t{8} << 30,
                                                    .disk = std::uint64_t{30} << 30,
                                                    .processes = 4096,
                                                    .cpus = 4};
inline constexpr const char* kLaneLabel = "lanekeep.lane";

// One lane's container.
struct Order {
  std::string name;
  std::string lane;
  Choice choice;
  wire::Limits limits;  // As the lane asked for them.
  std::chrono::seconds lifetime{0};
  std::chrono::milliseconds time_to_start{0};
  std::string worktree;
  std::string scratch;  // A folder of the host's, which goes once the container has started.
};

class Engine {
 public:
  virtual ~Engine() = default;

  virtual Result<> create(const Order& order, const Notify& notify) = 0;
  // Furnishes the container, and starts its first process.
  virtual Result<> start(const Order& order, const Notify& notify) = 0;
  // The client's arguments that run `command` there, with its stdin and stdout.
  [[nodiscard]] virtual Strings inside(const Strings& command) const = 0;
  // Empty while the container runs, and where the engine does not answer.
  [[nodiscard]] virtual std::string why_stopped() const = 0;
  // Starts a container that has stopped once more, if its files are still there. True if it now runs.
  [[nodiscard]] virtual bool revive() const { return false; }
  // The places at which the container is known to have a mount. Empty where that cannot be known.
  [[nodiscard]] virtual Strings mounts() const { return {}; }
  // Safe to repeat, and needs no `start`.
  [[nodiscard]] virtual Result<> remove() const = 0;

  // These come from what the engine says that it made.
  [[nodiscard]] virtual wire::Protection protection() const = 0;
  virtual void describe(nlohmann::ordered_json& manifest) const = 0;
};

std::unique_ptr<Engine> docker_or_podman(Kind kind, Client client, std::string name);
std::unique_ptr<Engine> kubernetes(Client client, std::string name);

inline std::unique_ptr<Engine> engine_for(Kind kind, Client client, std::string name) {
  if (kind == Kind::kKubernetes) return kubernetes(std::move(client), std::move(name));
  return docker_or_podman(kind, std::move(client), std::move(name));
}

}  // namespace lanekeep::machine
