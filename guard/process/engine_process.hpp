// The engine's first process, up to its exec, as the lane's first process drives it.
#pragma once

#include "guard/blueprint.hpp"

namespace lanekeep::guard {

class EngineProcess {
 public:
  // Before the lane's mounts are made. Makes the engine's namespaces, and moves this process into the new
  // network. `cgroup` is the entrance to the engine's.
  static Result<EngineProcess> make(const Blueprint& blueprint, const Engine& engine, int cgroup);

  // Once this process is in the lane's view. Returns when the engine has confined and probed itself, and its
  // socket listens.
  [[nodiscard]] Result<> start() const;

  [[nodiscard]] int user_namespace() const { return user_namespace_.get(); }

 private:
  UniqueFd control_;
  UniqueFd user_namespace_;
};

}  // namespace lanekeep::guard
