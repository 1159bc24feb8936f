// A container engine beside the command, as it is planned.
//
// The engine cannot run under the command's rules, since it needs mounts and many ids. Outside the lane its
// socket would be a way out. So it runs between the two:
//
//   the lane's user namespace    owns the mounts; maps the user, and a range of ids
//     the command                no capability
//     the engine's namespace     owns the network; its root is the lane's user
//
// Mounts that pass to a child user namespace are locked, so the engine can add to the lane's view and take
// nothing from it.
#pragma once

#include <sys/types.h>

#include "common/wire/contract.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

inline constexpr const char* kEngineSocket = "/run/docker.sock";
inline constexpr const char* kEngineFolder = "/lane/engine";

struct IdRange {
  uid_t first = 0;
  uid_t count = 0;
};

struct Engine {
  std::string name;  // For the contract.
  Strings command;   // Starts with an absolute path. Its stdin is the listening socket.
  std::string data;  // A folder to show as kEngineFolder.
  IdRange ids;       // For users and groups alike. Root must have given them to this user.
};

// Adds what an engine needs to the view, which the command shares.
void show_engine(View& view, const Engine& engine);

// Adds the engine's rows, and says in each other row what the engine relaxes.
void report_engine(wire::Contract& contract, const Engine& engine);

}  // namespace lanekeep::guard
