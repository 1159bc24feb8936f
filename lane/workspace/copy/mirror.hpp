// Makes a folder hold a baseline's files, times and modes included, by changing only what differs.
//
// What is there may be another lane's. A file stays only if its change time proves that nothing has touched
// it since it was copied. A folder that was touched is made anew, since it can carry attributes of many
// kinds.
#pragma once

#include "evidence/baseline.hpp"
#include "lane/registry/lane_folder.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"

namespace lanekeep::workspace {

enum class Leftovers {
  kRemoved,
  kIgnoredOnesStay,  // They are this lane's own.
};

// Each wholly ignored folder and each `.git` is left as an empty folder. `finish` is called once the files
// are there, and the copy has an inventory again only if it succeeds.
Result<> mirror(const evidence::Baseline& baseline, const registry::LaneFolder& lane,
                const transfer::HiddenPaths& hidden, Leftovers leftovers,
                const std::function<Result<>()>& finish);

// Copies the file or symlink `name` between two open folders, with its mode and its time. Returns its status
// in `from` once that is done, or nothing, and copies nothing, if it is gone, unreadable or of another kind.
Result<std::optional<struct stat>> copy_named(int from, int to, const std::string& name);

}  // namespace lanekeep::workspace
