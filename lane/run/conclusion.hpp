// The end of a run: its state, its manifest and its last words.
#pragma once

#include "lane/record/record.hpp"
#include "lane/run/events.hpp"
#include "lane/run/run_result.hpp"

namespace lanekeep::run {

// Stores the patch for the result's changes, whose new content is under `root`. A file that no patch can
// carry is a warning in the result.
Result<> store_patch(record::Record& record, const evidence::Baseline& baseline, const std::string& root,
                     RunResult& result);

// Whether `changes`, with their new content under `root`, still make the lane's recorded patch.
Result<bool> is_as_recorded(const registry::Lane& lane, const evidence::Baseline& baseline,
                            const std::vector<evidence::Change>& changes, const std::string& root);

// Gives the lane the result's verdict, and stores it, and tells `listener`. `facts` has the manifest's other
// fields. Returns the manifest.
Result<std::string> conclude(registry::Lane& lane, record::Record& record, const RunResult& result,
                             const nlohmann::ordered_json& facts, const Listener& listener);

}  // namespace lanekeep::run
