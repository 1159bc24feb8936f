// Everything that a lane's supervisor needs to start one command. It holds no key.
#pragma once

#include <map>
#include <optional>

#include "common/sys/result.hpp"
#include "common/wire/boundary.hpp"

namespace lanekeep::wire {

struct TerminalSize {
  std::uint16_t rows = 24;
  std::uint16_t columns = 80;
};

struct Terminal {
  TerminalSize size;
  bool input = true;  // Which of the command's streams are the terminal; the others are pipes.
  bool output = true;
  bool errors = true;
  bool cooked_by_host = false;  // The user's own terminal echoes and edits lines, so the lane's must not.
};

// A copy on this machine that takes the work tree's place. Keys are relative to the work tree.
struct Copy {
  std::string tree;                                // Empty: there is none.
  std::map<std::string, std::string> git_folders;  // For the root of each repository in it.
  std::map<std::string, std::string> layers;       // Each takes the writes to an ignored folder.
  std::string stores;                              // The objects that the git folders borrow.
};
inline constexpr const char* kStoresFolder = "/lane/git";  // Where the command finds those.

// Paths are as the supervisor sees them: the host's in place, the guest's in a VM.
struct Plan {
  std::string lane;
  Strings command;
  std::string worktree;
  // If set, the command is to find the work tree at this path, and not at its own.
  std::string shown_at;
  Copy copy;
  bool private_git = false;  // The work tree is a copy, and the command may write the git folders in it.
  std::string folder;        // Where the command starts.
  Strings leftovers;         // Files of the host's process, to be removed if that is killed.
  std::string private_root;  // The supervisor's own folder; the lane's HOME is its `home`.
  Strings unseen;            // Never shown to the lane, whatever else is: lanekeep's state, the run's folder.
  Environment environment;   // Scrubbed again by the supervisor.
  EnvironmentRules environment_rules;
  Boundary boundary;
  std::string brief;
  std::map<std::string, std::string> home_files;     // Relative path to content; written only where absent.
  std::map<std::string, std::string> renewed_files;  // The same, but written over what is there.
  std::map<std::string, std::string> named_files;    // Variable to content; the variable gets the path.
  std::vector<std::uint16_t> broker_ports;           // On the lane's 127.0.0.1. The first is the proxy's.
  bool hand_over_listeners = false;  // The channel is a local socket, so the host can accept by itself.
  std::optional<Terminal> terminal;
  // The host can serve the pty by itself, and may leave its own terminal. Only this machine can lend it one.
  bool hand_over_terminal = false;
  bool errors_join_output = false;  // Both end in one place, so one pipe keeps their order.
  // False only for the operator's own commands in a VM, which run as given: no scrub, shim or guard.
  bool guarded = true;
  bool trace = false;       // The supervisor tells of each program that the command starts, if it can.
  bool containers = false;  // The lane gets a container engine, which only a VM can give.
  // The supervisor is in a container that holds this lane alone. The image's variables are the base of
  // `environment`.
  bool in_container = false;
  Strings container_mounts;  // Unless empty, the container may have no other but in /dev, /proc and /sys.
  bool debug = false;        // The supervisor tells of its steps and its mounts.
};

// Makes each path in the work tree name the same place in `to`, which becomes the work tree.
void move_worktree(Plan& plan, const std::string& to);

// MessagePack, since arguments, paths and variables need not be UTF-8.
std::string encode(const Plan& plan);
Result<Plan> decode_plan(std::string_view bytes);

}  // namespace lanekeep::wire
