// A private copy of what a lane made, shown to be what was judged. All later steps read the copy, so an
// edit made while the gate runs cannot get into the commit.
#pragma once

#include <map>

#include <set>
#include "evidence/baseline.hpp"
#include "lane/gate/git.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::gate {

struct Content {
  Strings changed;     // By the lane, with both ends of a rename. Sorted.
  Strings paths;       // Those, and the accepted ones. Sorted.
  std::string before;  // A folder with `paths` as they were when the lane began, but for `unwritten`.
  std::string after;   // A folder with `paths` as they are to be committed.
  std::map<std::string, std::string> moved_from;  // The old path of each file that was renamed.
  std::map<std::string, std::uint32_t>
      unwritten;  // The files that `before` lacks until asked, with their modes.
};

struct Claim {
  std::string source;        // The folder that holds the lane's files now.
  std::string patch_digest;  // From the audit log.
  Strings accepted;
};

// Fails on a path that is ignored, under `.git`, or in another repository.
Result<> check_committable(const std::set<std::string>& paths, const evidence::Baseline& baseline);

// Makes the patch again from the copy, and fails unless it is the recorded one, byte for byte.
Result<Content> copy_checked_content(const Git& git, const registry::Lane& lane,
                                     const evidence::Baseline& baseline, const Claim& claim);

// Completes `content.before` at `paths`. Most commits need few of those files, and each costs a write.
Result<> write_originals(const evidence::Baseline& baseline, Content& content, const Strings& paths);

// The content's paths, without those at which the baseline has the very blob and mode of its own HEAD.
Result<Strings> maybe_dirty(const Git& git, const evidence::Baseline& baseline, const Content& content);

}  // namespace lanekeep::gate
