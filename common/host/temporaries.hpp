// What a killed process leaves in a lane's folder.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep {

// The paths of the temporary files and folders in a lane's own folder, and of the drafts of its record.
Strings temporaries_of(const std::string& lane_folder, const std::string& run_folder = {});

}  // namespace lanekeep
