// lane status, lane path
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/record/record.hpp"
#include "lane/report/next_steps.hpp"
#include "lane/report/record_check.hpp"
#include "lane/report/summary.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::cli {
namespace {

constexpr std::size_t kMostChangesInStatus = 20;

Result<int> show_status(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(lane_named(arguments)));
  const bool running = lane.state == registry::State::kRunning;
  const auto manifest = lane.verdict && !running ? TRY(record::read_manifest(lane.files())) : Json::object();
  auto changes = manifest.value("changes", Json::array());
  auto remark = lane.note;
  if (lane.state == registry::State::kFailed && lane.verdict == 0 && remark.starts_with("PASS"))
    remark = "its command did not succeed, though its changes pass";
  // Only a part may have been applied.
  const auto landed = lane.state == registry::State::kCompleted || running
                          ? transfer::LandedPaths()
                          : TRY(workspace::Workspace::of(lane)->landed());
  if (running) {
    const auto so_far = workspace::Workspace::of(lane)->changes_so_far();
    if (so_far) changes = encode(evidence::Verdict{}, so_far->findings).at("changes");
    remark = so_far ? "" : so_far.error().message;
  } else if (const auto sound = report::check_record(lane); !sound) {
    remark = concat(report::kUnverified, sound.error().message);
  }

  return decoding("manifest", [&] {
    const auto next = report::next_steps(lane, manifest);
    if (arguments.has("--json")) {
      auto status = Json::parse(entry_as_json(lane));
      status.update({{"note", remark}, {"changes", changes}, {"next", next}});
      print(to_json_text(status, 2) + '\n');
      return 0;
    }
    Strings lines{concat(lane.name, " is ", to_text(lane.state), remark.empty() ? "" : ": ",
                         report::in_plain_words(remark))};
    for (std::size_t i = 0; i < changes.size() && i < kMostChangesInStatus; ++i) {
      const auto path = changes[i].value("path", "");
      lines.push_back(
          report::labelled(changes[i].value("kind", ""), path + (landed.contains(path) ? " (applied)" : "")));
    }
    if (changes.size() > kMostChangesInStatus)
      lines.push_back(concat("and ", changes.size() - kMostChangesInStatus, " more"));
    for (auto& line : report::next_lines(lane, next)) lines.push_back(std::move(line.text));
    for (const auto& line : lines) print(printable(line) + '\n');
    return 0;
  });
}

Result<int> print_path(const Arguments& arguments) {
  const auto lane = TRY(TRY(registry::Registry::open()).find(lane_named(arguments)));
  const auto path = TRY(workspace::Workspace::of(lane)->open());
  print((arguments.has("--json") ? to_json_text({{"lane", lane.name}, {"path", path}}) : path) + '\n');
  return 0;
}

}  // namespace

Command path_command() {
  return {.name = "path",
          .summary = "Print the folder that holds a lane's files, for an editor",
          .example = "lane path last",
          .options = {kLaneOperand, kJsonFlag},
          .run = print_path};
}

Command status_command() {
  return {.name = "status",
          .summary = "Say how a lane stands, what it has changed so far, and what to do next",
          .example = "lane status",
          .options = {kLaneOperand, kJsonFlag},
          .run = show_status};
}

}  // namespace lanekeep::cli
