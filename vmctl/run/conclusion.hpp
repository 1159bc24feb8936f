// The end of a run: its state, its manifest and its last words.
#pragma once

#include "vmctl/record/record.hpp"
#include "vmctl/run/report.hpp"

namespace lanekeep::run {

// Gives the lane the report's verdict, and stores and says it. `facts` has the manifest's other fields.
// Returns the manifest.
Result<std::string> conclude(registry::Lane& lane, record::Record& record, const Report& report,
                             const nlohmann::ordered_json& facts);

}  // namespace lanekeep::run
