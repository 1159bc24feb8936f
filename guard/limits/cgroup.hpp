// A cgroup of a lane's own, where cgroup v2 is delegated to this user.
#pragma once

#include <optional>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "common/wire/boundary.hpp"
#include "common/wire/outcome.hpp"

namespace lanekeep::guard {

// Which limits a cgroup keeps.
struct Controllers {
  bool memory = false;
  bool processes = false;
  bool cpus = false;
};

struct Delegation {
  std::string folder;  // In which this process may make a cgroup, and move a child into it.
  Controllers controllers;
};
std::optional<Delegation> find_delegation();

// Whether a nested cgroup namespace would let a lane change the cgroup that it shares with its caller.
bool owns_current_cgroup();

enum class Tenants { kCommand, kCommandAndEngine };

class Cgroup {
 public:
  // Nothing if the boundary needs none, or none can be made.
  static std::optional<Cgroup> make(const wire::Boundary& boundary, Tenants tenants = Tenants::kCommand);
  Cgroup(Cgroup&& other) noexcept;
  Cgroup& operator=(Cgroup&&) = delete;
  ~Cgroup();

  [[nodiscard]] const Controllers& controllers() const { return controllers_; }
  [[nodiscard]] int entrance() const { return entrance_.get(); }  // A process joins by writing "0" here.
  [[nodiscard]] int engine_entrance() const { return engine_entrance_.get(); }
  [[nodiscard]] bool ran_out_of_memory() const;
  [[nodiscard]] bool ran_out_of_processes() const;

 private:
  explicit Cgroup(std::string folder) : folder_(std::move(folder)) {}
  [[nodiscard]] bool counted(const char* file, std::string_view event) const;

  std::string folder_;
  Controllers controllers_;
  UniqueFd entrance_;
  UniqueFd engine_entrance_;
};

}  // namespace lanekeep::guard
