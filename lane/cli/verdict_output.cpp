#include "lane/cli/verdict_output.hpp"

#include "common/wire/json.hpp"

namespace lanekeep::cli {
namespace {

std::string result_as_json(const Result<run::Ended>& ended, const std::string& conflict) {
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
  return [work](const Arguments& arguments) -> Result<int> {
    std::string conflict;
    auto ended = work(arguments, conflict);
    if (arguments.has("--json")) print(result_as_json(ended, conflict) + '\n');
    return TRY(std::move(ended)).exit_status;
  };
}

}  // namespace lanekeep::cli
