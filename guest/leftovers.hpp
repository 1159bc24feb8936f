// A host process that is killed cannot remove its control socket, so the supervisor beside it does.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep::guest {

// When this process's parent ends, it removes `files` and ends too.
void remove_when_orphaned(Strings files);
// The same, now. The parent's channel has closed.
void remove_leftovers();

}  // namespace lanekeep::guest
