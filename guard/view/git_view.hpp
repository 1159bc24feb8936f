// Puts a repository's git folders in a view: read-only, with its submodules', and with no credential.
#pragma once

#include "common/git/repository.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {

// A mask over `config` alone would vanish when the host's git renames a new file over it. So a lane gets
// a copy of the folder's small files, with the large and harmless folders bound in.
enum class Treatment {
  kFolder,
  kExact,     // Follows the host's file while the lane runs.
  kScrubbed,  // Text in which git may have written a URL.
  kConfig,
  kLoneConfig,  // A config that is not trusted to name other files.
};

struct GitFile {
  std::string path;
  Treatment treatment;
};
using GitFiles = std::vector<GitFile>;  // A folder comes before what is in it.

// Fails where a part of it cannot be found for want of permission, which a lane could give itself.
Result<> show_repository(View& view, GitFiles& files, const git::Repository& repository);

// The same for whatever `.git` is in `folder`, which a lane may have made. Nothing outside it is shown.
Result<> show_embedded_repository(View& view, GitFiles& files, const std::string& folder);

}  // namespace lanekeep::guard
