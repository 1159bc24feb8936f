// Putting back what a lane changed, and nothing that anyone has done since.
#pragma once

#include "lane/workspace/transfer/end_state.hpp"

namespace lanekeep::transfer {

// Makes what `left` lists as in the baseline that is stored in `baseline_folder`, all or none. If some paths
// hold neither the baseline's version nor the lane's, it fails, and they are added to `conflicts`.
Result<> undo(const std::string& baseline_folder, const EndState& left, const std::string& journal,
              Strings& conflicts);

}  // namespace lanekeep::transfer
