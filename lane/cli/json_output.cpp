#include "lane/cli/json_output.hpp"

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::cli {
namespace {

std::string result_as_json(const Result<run::Ended>& ended, const std::string& conflict) {
  if (ended && !ended->detached.empty())
    return to_json_text({{"lane", ended->detached}, {"state", "running"}, {"detached", true}});
  if (ended && !ended->manifest.empty()) return ended->manifest;
  const auto message = ended ? "the command could not be started" : ended.error().message;
  if (conflict.empty()) return to_json_text({{"status", 400}, {"error", message}});
  return to_json_text({{"status", 409},
                       {"error", "owned_paths conflict"},
                       {"conflicting_lane_id", conflict},
                       {"message", message}});
}

}  // namespace

std::function<Result<int>(const Arguments&)> reporting(LaneWork work) {
  return [work = std::move(work)](const Arguments& arguments) -> Result<int> {
    std::string conflict;
    auto ended = work(arguments, conflict);
    if (arguments.has("--json")) print(result_as_json(ended, conflict) + '\n');
    return TRY(std::move(ended)).exit_status;
  };
}

// By hand, because the library takes longer over ten thousand lanes than all the rest of `lane list`.
std::string entry_as_json(const registry::Lane& lane) {
  Strings owned;
  for (const auto& glob : lane.owned) owned.push_back(json_quote(glob));
  return concat("{\"lane\":", json_quote(lane.name), ",\"state\":\"", to_text(lane.state), "\",\"place\":\"",
                to_text(lane.place), "\",\"worktree\":", json_quote(lane.worktree), ",\"owned\":[",
                join(owned, ","), "],\"started\":", json_quote(lane.started),
                ",\"ended\":", json_quote(lane.ended), ",\"run_dir\":", json_quote(lane.run_folder),
                ",\"note\":", json_quote(lane.note), ",\"disk\":", lane.disk ? concat(*lane.disk) : "null",
                '}');
}

}  // namespace lanekeep::cli
