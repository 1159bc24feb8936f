// How pytest, ruff, mypy, uv and their like mark a folder of theirs. A lane can forge the mark.
#pragma once

#include <string>

namespace lanekeep::evidence {

// Whether the folder ignores all that is in it, says that it is a cache or an environment, and is no
// repository. One that cannot be read is not marked.
bool is_marked_as_cache(int root, const std::string& path);

}  // namespace lanekeep::evidence
