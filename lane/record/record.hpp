// A run's folder. Nothing is stored in it unredacted, except the patch, which must be exact.
//
// lane/record/ keeps what happened in a run: the audit log, the output and the manifest. It trusts the
// registry, which holds the end of the log's hash chain, and not what a lane prints or reports.
#pragma once

#include "evidence/baseline.hpp"
#include "lane/record/audit.hpp"
#include "lane/record/events.hpp"
#include "lane/record/output_log.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::record {

inline constexpr int kManifestVersion = 1;
inline constexpr std::size_t kLongestRecordFile = std::size_t{1} << 30;

class Record {
 public:
  // Opens the record in the lane's run folder, or goes on with it. `registry` and `lane` outlive it.
  static Result<Record> open(registry::Registry& registry, registry::Lane& lane,
                             envscrub::RedactionRules rules);

  // Appends to the audit log, and saves the lane with the chain's new end.
  Result<> audit(const Event& event);
  OutputLog& output() { return output_; }
  std::string redact(std::string_view text) { return redactor_.redact(text); }

  // Stores it whole or not at all, and puts its digest on the audit chain, for the commit gate.
  Result<> write_patch(const evidence::Baseline& baseline, const std::vector<evidence::Change>& changes,
                       const std::string& root);
  // Something that a verdict needs beside it could not be stored. No manifest will be, so the lane is left as
  // a killed one is, for a follow-up to judge.
  void mark_incomplete(Error why) { complete_ = tl::unexpected(std::move(why)); }
  Result<> write_manifest(const nlohmann::ordered_json& manifest) const;
  // Redacts every string in `json`.
  void redact_all(nlohmann::ordered_json& json);

 private:
  Record(registry::Registry& registry, registry::Lane& lane, Audit audit, OutputLog output,
         envscrub::Redactor redactor)
      : registry_(registry),
        lane_(lane),
        audit_(std::move(audit)),
        output_(std::move(output)),
        redactor_(std::move(redactor)) {}

  registry::Registry& registry_;
  registry::Lane& lane_;
  Audit audit_;
  OutputLog output_;
  envscrub::Redactor redactor_;
  Result<> complete_;
};

Chain chain_of(const registry::Lane& lane);
Result<nlohmann::ordered_json> read_manifest(const registry::LaneFolder& folder);

}  // namespace lanekeep::record
