#include "lane/run/conclusion.hpp"

#include <fcntl.h>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::run {

Result<> store_patch(record::Record& record, const evidence::Baseline& baseline, const std::string& root,
                     RunResult& result) {
  auto stored = record.write_patch(baseline, result.findings.changes, root);
  if (stored || stored.error().code != EFBIG) return stored;
  result.verdict.notes.push_back(result.findings.notes.emplace_back("WARNING: " + stored.error().message));
  return {};
}

Result<bool> is_as_recorded(const registry::Lane& lane, const evidence::Baseline& baseline,
                            const std::vector<evidence::Change>& changes, const std::string& root) {
  const auto scratch = TRY(lane.files().scratch("patch"));
  const auto now = scratch.path() + "/now";
  const auto file = TRY(open_file(now, O_WRONLY | O_CREAT));
  const auto written = changes.empty() ? Result<>() : baseline.write_patch(changes, root, file.get());
  if (!written && written.error().code != EFBIG) TRY(written);
  return TRY(sha256_of_file(now)) == sha256_of_file(lane.files().patch()).value_or("");
}

Result<std::string> conclude(registry::Lane& lane, record::Record& record, const RunResult& result,
                             const Json& facts, const Listener& listener) {
  lane.state = final_state(result);
  lane.ended = timestamp();
  lane.verdict = static_cast<int>(result.verdict.code);
  lane.note = record.redact(result.verdict.summary.substr(0, 1000));

  Json manifest{
      {"version", record::kManifestVersion}, {"lanekeep", version()},   {"lane", lane.name},
      {"state", to_text(lane.state)},        {"started", lane.started}, {"ended", lane.ended},
      {"worktree", lane.worktree},           {"owned", lane.owned},     {"run_dir", lane.run_folder}};
  manifest.update(encode(result));
  manifest.update(facts, /*merge_objects=*/true);
  // Paths stay exact, as in the patch: they say what was checked.
  for (const auto* key : {"command", "refusals", "denied", "faults"}) record.redact_all(manifest[key]);

  auto stored = record.write_manifest(manifest);
  if (stored) {
    stored = record.audit(
        record::Verdict{*lane.verdict, lane.note, result.findings.changes.size(), exit_status(result)});
  }
  // The verdict is worth saying even where the disk would not take it.
  TRY(listener(Closing{lane, manifest}));
  TRY(std::move(stored));
  return to_json_text(manifest);
}

}  // namespace lanekeep::run
