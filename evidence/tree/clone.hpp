// Copying a file at no cost, where the file system can share its blocks (a reflink).
#pragma once

namespace lanekeep::evidence {

// Gives the empty file `to` the content of `from`. False where that takes a real copy.
bool clone_file(int from, int to);

}  // namespace lanekeep::evidence
