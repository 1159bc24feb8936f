// Lanes beside one large untracked file would each keep a copy of it. They share one instead.
#pragma once

#include <string>

namespace lanekeep::workspace {

// Turns each large file that the baseline keeps into a hard link to another lane's, where that has the same
// bytes. Nothing writes to these, and the last lane to go takes the file with it. A failure costs only room.
void share_content(const std::string& baseline_folder, const std::string& lanes_folder);

}  // namespace lanekeep::workspace
