#include "lane/report/record_check.hpp"

#include "common/host/digest.hpp"
#include "common/wire/json.hpp"
#include "lane/record/history.hpp"
#include "lane/record/record.hpp"

namespace lanekeep::report {

Result<> check_record(const registry::Lane& lane) {
  const auto history = TRY(record::history_of(lane));
  if (!lane.verdict || lane.state == registry::State::kRunning) return {};
  const auto manifest = TRY(record::read_manifest(lane.files()));
  const auto code = TRY(decoding("manifest", [&] { return manifest.at("verdict").at("code"); }));
  if (code != record::latest<record::Verdict>(history).code)
    return fail("the manifest's verdict is not the audit log's");
  if (record::latest<record::Patch>(history).digest != sha256_of_file(lane.files().patch()).value_or(""))
    return fail("the patch is not the one that was judged");
  return {};
}

}  // namespace lanekeep::report
