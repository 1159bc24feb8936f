#include "lane/record/record.hpp"

#include <fcntl.h>

#include <cstdio>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::record {

Result<Record> Record::open(registry::Registry& registry, registry::Lane& lane,
                            envscrub::RedactionRules rules) {
  auto redactor = TRY(envscrub::Redactor::make(rules));
  TRY(make_folders(lane.run_folder));
  const auto writer =
      lane.state == registry::State::kRunning ? Audit::Writer::kRun : Audit::Writer::kAmendment;
  auto audit = TRY(Audit::open(chain_of(lane), writer));
  auto output = TRY(OutputLog::open(lane.files().output(), std::move(rules), {}));
  return Record(registry, lane, std::move(audit), std::move(output), std::move(redactor));
}

Result<> Record::audit(const Event& event) {
  auto json = encode(event);
  // A policy's pattern may happen to match a digest, which must stay exact.
  const auto digest = json.value("digest", "");
  redact_all(json);
  if (!digest.empty()) json["digest"] = digest;
  json["seen_by"] = witness_of(event);
  TRY(audit_.append(json));
  lane_.audit_head = audit_.end().head;
  lane_.audit_length = audit_.end().length;
  // A build starts thousands, and a run's lines stand even before the registry has heard of them.
  constexpr std::uint64_t kExecsToASave = 256;
  return std::holds_alternative<Exec>(event) && lane_.audit_length % kExecsToASave != 0
             ? Result<>()
             : registry_.save(lane_);
}

void Record::redact_all(Json& json) {
  if (json.is_string()) json = redact(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (auto& member : json) redact_all(member);
}

Result<> Record::write_patch(const evidence::Baseline& baseline, const std::vector<evidence::Change>& changes,
                             const std::string& root) {
  const auto path = lane_.files().patch();
  const auto draft = concat(path, ".draft-", random_hex(3));
  auto written = open_file(draft, O_WRONLY | O_CREAT | O_EXCL).and_then([&](const UniqueFd& file) {
    return changes.empty() ? Result<>() : baseline.write_patch(changes, root, file.get());
  });
  auto stored = [&]() -> Result<> {
    if (!written && written.error().code != EFBIG) return written;
    if (::rename(draft.c_str(), path.c_str()) != 0) return fail_errno("cannot write ", path);
    return audit(Patch{TRY(sha256_of_file(path))});
  }();
  if (stored) return written;
  ::unlink(draft.c_str());
  mark_incomplete(stored.error());
  return stored;
}

Result<> Record::write_manifest(const Json& manifest) const {
  const auto written = complete_.and_then(
      [&] { return write_file_atomic(lane_.files().manifest(), to_json_text(manifest, 2) + '\n'); });
  if (written) return {};
  return fail("the verdict is not on record: ", written.error().message,
              "; once that is mended, run `lane resume ", lane_.name, " -- true`");
}

Chain chain_of(const registry::Lane& lane) {
  return Chain{lane.files().audit(),
               lane.files().audit_intents(),
               {lane.audit_head, lane.audit_length},
               !lane.verdict || lane.state == registry::State::kRunning};
}

Result<Json> read_manifest(const registry::LaneFolder& folder) {
  const auto path = folder.manifest();
  auto manifest = parse_json(TRY(read_file(path, kLongestRecordFile)));
  if (!manifest || !manifest->is_object() || !(*manifest)["version"].is_number())
    return fail(path, " is damaged");
  if ((*manifest)["version"] > kManifestVersion)
    return fail(path, " was written by a newer lanekeep; upgrade to read it");
  return manifest;
}

}  // namespace lanekeep::record
