// The Kubernetes objects of one lane, and how to read what the cluster made of them.
#pragma once

#include "lane/machine/container/engine.hpp"

namespace lanekeep::machine {

inline constexpr const char* kJobLabel = "lanekeep.job";
inline constexpr const char* kLaneContainer = "lane";
inline constexpr const char* kToolsContainer = "tools";

// The init container waits until this has run in it. It prints the node's architecture, unpacks stdin, and
// prints "unpacked".
Strings command_that_takes_furniture();

// `init_image` needs sh, uname, tar and sleep.
nlohmann::ordered_json job_for(const Order& order, const std::string& init_image);
// `job` is as the cluster has stored it. The policy goes when that does.
nlohmann::ordered_json policy_for(const nlohmann::ordered_json& job);

// An admission webhook can add to a pod, and what it adds would be within the lane's reach.
Result<> check_admitted(const nlohmann::ordered_json& pod, const nlohmann::ordered_json& asked_job);

struct PodState {
  enum class Stage { kWaiting, kWantsFurniture, kRunning, kOver } stage = Stage::kWaiting;
  std::string why;  // It is waiting, or over. For a wait that is nothing unusual, this is empty.
};
PodState state_of_pod(const nlohmann::ordered_json& pod);

}  // namespace lanekeep::machine
