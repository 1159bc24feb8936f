// Takes a snapshot.
#pragma once

#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

struct CaptureTerms {
  bool enter_ignored = false;
  // Where to copy each unignored file that git could not give back, named by its id. Empty is nowhere.
  std::string keep_in;
  // Ignored files are copied there too, and small ignored folders entered, within the limits of copies.hpp.
  bool keep_ignored = false;
  // For a look after the lane, when there was none before: the only .gitignore files are the index's.
  bool after_the_lane = false;
  bool rehash = false;  // The index vouches for nothing.
};

Result<Snapshot> capture_snapshot(const git::Repository& repository, const CaptureTerms& terms);

}  // namespace lanekeep::evidence
