// One task for one agent: the policy and the flags, merged and approved.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "common/git/repository.hpp"
#include "common/wire/contract.hpp"
#include "evidence/verdict.hpp"
#include "lane/machine/choice.hpp"
#include "lane/policy/policy.hpp"
#include "lane/registry/approvals.hpp"
#include "lane/relay/host_streams.hpp"
#include "lane/workspace/transfer/merge.hpp"

namespace lanekeep::run {

struct Task {
  git::Repository repository;
  std::string origin;  // The operator's work tree. Empty: the repository's.
  std::string folder;  // Where the command starts.
  Strings command;
  policy::Policy policy;                   // `own` is complete: empty only for a read-only lane.
  std::optional<policy::Policy> as_asked;  // Before presets and registries were added to it; what is stored.
  evidence::LaneKind kind = evidence::LaneKind::kWrite;
  registry::Place place = registry::Place::kInPlace;
  machine::Choice machine;
  std::string name;  // Exactly this name. Empty: the policy's, with a number if it is taken, or a new one.
  std::string run_folder;  // Absolute. Empty: the lane's own folder.
  std::map<std::string, std::string> home_files;
  std::map<std::string, std::string> renewed_files;
  Strings caches;            // Folders below HOME that outlast the lane, for the repository's next.
  Strings git_moves_before;  // For a follow-up: how git had already moved, between the runs.
  std::vector<evidence::SideEffect> side_effects_before;  // Likewise, and sorted.
  Strings changed_before;  // Likewise: the paths, ignored ones too, that are no longer as in the baseline.
  // The name and source of each key that the lane was ever given.
  std::set<std::pair<std::string, std::string>> known_keys;
  bool refusals_are_notes = false;  // A git call that was stopped does not fail the lane.
  bool private_git = false;         // It has a git folder of its own, in which it may commit.
  bool reserves = true;             // As in registry::Lane.
  std::optional<transfer::MergeTerms>
      refresh;              // For a follow-up in a copy: bring in the operator's newer work.
  std::string shown_at;     // Where the command finds the work tree, if not at its own path.
  bool front_door = false;  // It was started by `lane claude` or its like.
  wire::Contract caveats;   // Where the host knows that a protection falls short, whatever the machine does.
  Strings publish;          // Ports, as [HOST_PORT:]PORT. Like the network, they end with the run.
  enum class Trace { kNo, kIfPossible, kYes } trace = Trace::kNo;
  std::uint64_t max_tokens = 0;  // For this run; 0 is no limit.
  // Is shown a new lane's baseline, and returns more paths to hide. That saves a second walk of the tree.
  std::function<Result<Strings>(const evidence::Baseline&, const wire::Boundary&)> find_more_to_hide;
  StreamChoice streams;
  std::vector<registry::Approval> approvals;  // What this run rests on, for its audit log.
};

}  // namespace lanekeep::run
