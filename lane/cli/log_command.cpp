// lane log
#include <fcntl.h>

#include <thread>

#include "common/host/console.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/output.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/record/history.hpp"
#include "lane/record/record.hpp"
#include "lane/report/record_check.hpp"

namespace lanekeep::cli {
namespace {

// "TIME  TYPE  name=value ...", without the chain's own fields.
std::string event_as_text(std::string_view line) {
  auto event = parse_json(line).value_or(Json());
  if (!event.is_object() || !event["time"].is_string() || !event["type"].is_string()) return printable(line);
  auto text = concat(event.value("time", ""), "  ", event.value("type", ""), ' ');
  for (const auto* key : {"version", "seq", "time", "type", "prev", "contract", "timestamp"})
    event.erase(key);
  for (const auto& [key, value] : event.get_ref<const Json::object_t&>())
    text += concat(' ', key, '=', to_json_text(value));
  return printable(text);
}

Result<int> verify_log(const registry::Lane& lane, bool as_json) {
  const auto verified = record::check_log(lane);
  if (as_json) {
    print(to_json_text({{"lane", lane.name},
                        {"intact", verified.has_value()},
                        {"events", lane.audit_length},
                        {"head", lane.audit_head},
                        {"fault", verified ? "" : verified.error().message}}) +
          '\n');
  } else if (verified) {
    print(concat("the audit log of ", lane.name, " is intact: ", count_of(lane.audit_length, "event"), '\n'));
  } else {
    console::say(concat("the audit log of ", lane.name, " cannot be trusted: ", verified.error().message),
                 Tone::kBad);
  }
  return verified ? 0 : 1;
}

Result<int> show_log(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(lane_named(arguments)));
  if (arguments.has("--mend")) {
    const auto kept = TRY(record::mend_log(registry, lane.name));
    if (!kept.empty()) console::say("what was added to the log is now in " + kept);
    return verify_log(TRY(registry.find(lane.name)), arguments.has("--json"));
  }
  if (arguments.has("--verify")) return verify_log(lane, arguments.has("--json"));

  UniqueFd file;
  std::string unread;
  // The lease is looked at first, so that the last read comes after the last write.
  for (bool more = true; more;) {
    more = arguments.has("--follow") && registry.runner_of(lane.name);
    const auto path = lane.files().audit();
    if (!file && ((!more && lane.audit_length > 0) || TRY(is_present(path))))
      file = TRY(open_file(path, O_RDONLY));
    if (file) unread += TRY(read_all(file.get(), record::kLongestRecordFile));
    const auto whole = unread.rfind('\n') + 1;
    for (const auto& line : split(std::string_view(unread).substr(0, whole), '\n')) {
      print((arguments.has("--json") ? line : event_as_text(line)) + '\n');
    }
    if (!output_is_wanted()) return 0;
    unread.erase(0, whole);
    if (more) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  // The lane may have moved on since it was looked up.
  if (const auto intact = record::check_log(registry.find(lane.name).value_or(lane)); !intact)
    console::say(concat(report::kUnverified, "this log cannot be trusted: ", intact.error().message),
                 Tone::kBad);
  return 0;
}

}  // namespace

Command log_command() {
  return {.name = "log",
          .summary = "Print, follow or verify a lane's audit log",
          .example = "lane log last --follow --json",
          .options = {kLaneOperand,
                      {"--follow", "", "Go on printing events until the lane ends"},
                      {"--verify", "", "Check the hash chain; exit 1 if the log was edited, cut or added to"},
                      {"--mend", "", "Set aside, on record, what was added after the last known event"},
                      {"--json", "", "Print JSON, one event a line"}},
          .run = show_log};
}

}  // namespace lanekeep::cli
