// The part of a lane's view that is the same for every task: the system, /dev, /proc and /etc.
#pragma once

#include "common/sys/environment.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

// Who the command is. Root becomes another user, since programs that see uid 0 expect capabilities.
struct Identity {
  uid_t uid = 0;
  gid_t gid = 0;
  std::string name;
  bool root_outside = false;
  std::string account_home;  // From /etc/passwd; may be empty.
};
Identity find_identity(const Environment& environment);

void show_system(View& view);

// Whether a lane has its own version of `path`, or needs the system's to stay as it is.
bool is_reserved(std::string_view path);

// The lane's own passwd, group, hosts and profile. A login shell starts its PATH with `path_first`.
void show_generated_files(View& view, const Identity& identity, const Strings& path_first);

// Root without capabilities still owns root's files. These are the ones in `folder` that others may not read.
Strings private_files_in(const std::string& folder);
void hide_private_files_in_etc(View& view);

// Hides the host's listening sockets in shown folders, for kernels whose Landlock cannot refuse them.
void hide_host_sockets(View& view);

}  // namespace lanekeep::guard
