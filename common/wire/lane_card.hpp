// What the tools inside a lane know about it. The supervisor writes the card before the command starts,
// in a folder that the lane can only read, so it holds even for a program that clears its environment.
#pragma once

#include <optional>
#include <string>

#include "common/sys/text.hpp"

namespace lanekeep::wire {

// Where the guard shows the supervisor's folder: bin/, brief.md, the card and the refusal socket.
inline constexpr const char* kToolsFolder = "/lane/kit";
inline constexpr const char* kPrivateHome = "/lane/home";
// Without a mount namespace the folder stays where it was made, and this variable names it.
inline constexpr const char* kToolsVariable = "LANEKEEP_KIT";

struct LaneCard {
  std::string real_git;
  std::string worktree;
  std::string git_folder;
  std::string common_folder;
  std::string home;            // The private HOME and TMPDIR. Either may lie above the work tree,
  std::string temp;            // which is no scratch for that.
  std::string refusal_socket;  // A Unix datagram socket; one encoded Refusal a datagram.
  std::string broker_port;     // On 127.0.0.1; empty when the lane has no broker.
  std::string other_temps;     // Further private folders, each a filesystem of its own, joined by colons.
  std::string git_helpers;     // For GIT_EXEC_PATH, where git's own folder of helpers leads to the shim.
  std::string private_git;     // Not empty where the git folders are the lane's own, to change as it likes.
};

inline constexpr const char* kCardName = "card";
std::string encode(const LaneCard& card);

// The card of the lane that this process is in, if it is in one.
std::optional<LaneCard> read_lane_card();

}  // namespace lanekeep::wire
