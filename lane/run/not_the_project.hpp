// Keeps a lane in place from the parts of the work tree that are not the project's alone, and flags what any
// lane changes among the host's live settings.
#pragma once

#include "common/wire/contract.hpp"
#include "common/wire/plan.hpp"
#include "lane/workspace/host_paths.hpp"

namespace lanekeep::run {

class NotTheProject {
 public:
  // `origin` is the operator's work tree. Only a lane that writes that very tree needs keeping from any of
  // it.
  NotTheProject(const evidence::Baseline& baseline, const std::string& origin, bool writes_origin);

  // Makes them read-only, except where the operator named a path as writable or hid it.
  void protect(wire::Plan& plan) const;
  // What to tell the operator before the command starts.
  [[nodiscard]] Strings warnings(const wire::Plan& plan, const wire::Contract& contract) const;
  void flag(evidence::Findings& findings) const;

 private:
  std::string origin_;
  bool writes_origin_;
  std::vector<workspace::HostPath> live_;
  Strings other_trees_;
};

}  // namespace lanekeep::run
