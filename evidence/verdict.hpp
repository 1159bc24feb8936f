// The one function that judges a lane, wherever it ran.
//
// evidence/ finds what a lane changed, and judges it. It trusts the snapshot, which is kept out of the
// lane's reach, and nothing that the lane says or leaves behind.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/wire/refusal.hpp"
#include "evidence/findings.hpp"
#include "evidence/glob.hpp"

namespace lanekeep::evidence {

// The values are lane-evidence's exit codes.
enum class VerdictCode { kPass = 0, kOwnership = 1, kNoChanges = 2, kGitBoundary = 3, kError = 4 };

enum class LaneKind { kWrite, kWriteOrNothing, kReadReview };

struct Terms {
  LaneKind kind = LaneKind::kWrite;
  Strings owned;  // As `normalise_glob` returns them.
  bool strict_log = false;
};

// Counts, so that a flood of refusals takes no memory and hides none that matters.
struct RefusalTally {
  std::uint64_t changes = 0;  // Aimed at the lane's repository, and no read. These fail the lane.
  std::uint64_t reads = 0;
  std::uint64_t elsewhere = 0;  // Not aimed at the lane's repository.
  Strings subcommands;          // Of `changes`: the first few distinct ones.

  void add(const wire::Refusal& refusal);
  void add_malformed();  // Counts as a change.
};

// All text is safe for a terminal.
struct Verdict {
  VerdictCode code = VerdictCode::kError;
  std::string summary;  // "PASS: ..." or "FAIL: ...", on one line.
  Strings reasons;      // Every reason for a failure.
  Strings notes;        // "INFO: ..." and "WARNING: ..." lines, and the --own to add.
  Strings unowned;      // Raw paths.
};

Verdict judge(const Findings& findings, const RefusalTally& refusals, const Terms& terms);

// {"verdict": {"code", "summary", "reasons", "notes", "unowned"}, "changes": [{"path", ...}], "ignored",
// "unexamined"}: the output of `check --json`, and part of a run's manifest. A path that is not UTF-8 has
// its exact bytes in "path_hex".
nlohmann::ordered_json encode(const Verdict& verdict, const Findings& findings);
// The changes, the ignored ones and the unexamined folders of such an object.
Result<Findings> decode_findings(const nlohmann::ordered_json& json);

}  // namespace lanekeep::evidence
