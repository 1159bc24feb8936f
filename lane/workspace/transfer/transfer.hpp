// The only way in which repository data crosses to a VM and back: two archives, each a stream.
//
//   write_bundle  ->  lane-guest unpack WORKTREE STATE
//   read_result   <-  lane-guest pack WORKTREE STATE
//
// WORKTREE is an empty folder in the guest; STATE is a folder there that the lane cannot see.
#pragma once

#include <set>

#include "common/sys/result.hpp"
#include "common/tar/reader.hpp"
#include "evidence/baseline.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"

namespace lanekeep::transfer {

// What a VM starts with besides the baseline. Any of it may be empty.
struct Extras {
  std::string carried_from;
  Strings carried;             // Ignored paths, relative to `carried_from` and to the work tree.
  std::string earlier_result;  // The folder of the result that this run goes on from.
  std::string home;
  bool private_git =
      false;  // The git folders are the lane's own, and `home` may hold them from its last run.
};

// `scratch` is a private folder for temporary files.
Result<> write_bundle(const evidence::Baseline& baseline, const Hiding& hidden, const std::string& scratch,
                      int fd, const Extras& extras = {});

struct ResultLimits {
  std::uint64_t bytes = std::uint64_t{256} << 20;
  std::uint64_t entries = 200'000;
};

// Reads the untrusted archive into `folder`, in place of any result there. On failure nothing has changed.
// Once the result is stored, `read_rest` is given what follows it; without one, nothing may follow.
Result<evidence::Overlay> read_result(int fd, const std::string& folder, const evidence::Baseline& baseline,
                                      const Hiding& hidden, const ResultLimits& limits,
                                      const std::function<void(tar::Reader&)>& read_rest = {});

// Reads the untrusted HOME that follows a result, in place of `folder`. On failure nothing has changed.
Result<> read_home(tar::Reader& reader, const std::string& folder, const ResultLimits& limits);

// What `read_result` stored in `folder`.
Result<evidence::Overlay> load_result(const std::string& folder);

// Every path that an overlay writes or deletes.
Result<std::set<std::string>> paths_of(const evidence::Overlay& overlay);

// Takes `paths` out of the result in `folder`, all or none, so that they are as in the baseline again.
Result<> drop_from_result(const std::string& folder, const std::set<std::string>& paths);
// Fails where that would: if the rest of the result is in the way.
Result<> check_can_drop(const std::string& folder, const std::set<std::string>& paths);

// The hidden paths that the lane wrote to, which `read_result` left out of `folder`.
Result<Strings> withheld_paths(const std::string& folder);

// The journal for a work tree. One serves all its lanes, so that two changes to it never run at once.
std::string journal_for(const std::string& state_folder, const std::string& worktree);

// Settles an `apply` that was cut short, one way or the other. True if there was one.
Result<bool> recover(const std::string& journal);

}  // namespace lanekeep::transfer
