// Who the command is, and the files in /etc that tell it so.
#pragma once

#include "common/sys/environment.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

// Root becomes another user, since programs that see uid 0 expect capabilities.
struct Identity {
  uid_t uid = 0;
  gid_t gid = 0;
  std::string name;
  bool root_outside = false;
  std::string account_home;  // From /etc/passwd; may be empty.
};
Identity find_identity(const Environment& environment);

// The lane's own passwd, group, hosts and profile. A login shell starts its PATH with `path_first`.
void show_generated_files(View& view, const Identity& identity, const Strings& path_first);

}  // namespace lanekeep::guard
