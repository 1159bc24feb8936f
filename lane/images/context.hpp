// The operator's files that a build is given. A Dockerfile may send whatever it gets to any destination that
// the build is allowed, so it gets only what someone with a clone would have, and the operator's new work.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::images {

struct Context {
  std::string archive;  // The same files give the same bytes.
  Strings withheld;     // Files that git does not track, and whose names say that they hold secrets.
};

// Archives `folder`, a real path, in the new file `archive`. Git folders, what git ignores and the withheld
// files are left out, and no link is followed.
Result<Context> archive_context(const std::string& folder, const std::string& archive);

}  // namespace lanekeep::images
