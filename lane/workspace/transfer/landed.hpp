// What has been applied of a lane's result, so that a later apply goes on from there and undo can take it
// back.
//
//   landed/N/theirs/   the lane's version of each path, as a result
//            ours/     the operator's version, as a result, where that was not the baseline's
//            left      what apply wrote
//
// Each change makes a whole new folder, and the highest N counts.
#pragma once

#include <map>

#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/transfer/journal.hpp"

namespace lanekeep::transfer {

// Each string is the folder that holds the file under its own path, and is empty where there was no file.
struct LandedPath {
  std::string theirs;
  std::optional<std::string> ours;
  std::optional<EndPath> left;  // None where the work tree had the lane's version already.
};
using LandedPaths = std::map<std::string, LandedPath>;

// Empty where nothing was ever applied.
Result<LandedPaths> load_landed(const std::string& folder);
// Whether anything was ever applied, other than by a release that kept no such record.
Result<bool> has_landed_record(const std::string& folder);

// Writes a draft, which counts once it has the receipt's name.
Result<Receipt> draft_landed(const std::string& folder, const LandedPaths& paths);
Result<> save_landed(const std::string& folder, const LandedPaths& paths);

EndState written_of(const LandedPaths& paths);

}  // namespace lanekeep::transfer
