#include "lane/report/record_check.hpp"

#include "common/host/digest.hpp"
#include "common/wire/json.hpp"
#include "lane/record/history.hpp"
#include "lane/record/record.hpp"

namespace lanekeep::report {

Result<> check_record(const registry::Lane& lane) {
  const auto events = TRY(record::events_of(lane, {"verdict", "patch"}));
  if (!lane.verdict || lane.state == registry::State::kRunning) return {};
  const auto latest = [&](std::string_view type) {
    const auto found = std::find_if(events.rbegin(), events.rend(),
                                    [&](const Json& event) { return event.value("type", "") == type; });
    return found == events.rend() ? Json::object() : *found;
  };
  const auto manifest = TRY(record::read_manifest(lane));
  const auto code = TRY(decoding("manifest", [&] { return manifest.at("verdict").at("code"); }));
  if (latest("verdict").value("code", Json()) != code)
    return fail("the manifest's verdict is not the audit log's");
  if (latest("patch").value("digest", "") !=
      sha256_of_file(lane.run_folder + record::kPatchFile).value_or(""))
    return fail("the patch is not the one that was judged");
  return {};
}

}  // namespace lanekeep::report
