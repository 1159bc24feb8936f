// lane stop, lane discard
#include <csignal>
#include <thread>

#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/run/afterwards/removal.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::cli {
namespace {

using namespace std::chrono_literals;

const Option kExactLane{"LANE", "", "The lane's exact name", Count::kRequired};

// `last` could be another lane than the operator has in mind.
Result<registry::Lane> find_exactly(registry::Registry& registry, const std::string& name) {
  auto lane = TRY(registry.find(name));
  if (lane.name != name) return fail("this command takes a lane's exact name; '", name, "' is ", lane.name);
  return lane;
}

Result<int> stop_lane(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto name = TRY(find_exactly(registry, arguments.get("LANE"))).name;
  const bool was_running = registry.runner_of(name).has_value();
  // The first SIGTERM asks the command to end. The third makes `lane` kill it, and still reach a verdict.
  for (const auto& [signal, patience] :
       {std::pair{SIGTERM, 10'000ms}, {SIGTERM, 200ms}, {SIGTERM, 300'000ms}, {SIGKILL, 5'000ms}}) {
    const auto runner = registry.runner_of(name);
    if (!runner) break;
    if (*runner <= 0 || ::kill(*runner, signal) != 0) {
      if (registry.runner_of(name))
        return fail("cannot reach the process that runs ", name, "; end it where it was started");
    }
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (registry.runner_of(name) && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(20ms);
  }
  const auto lane = TRY(registry::Registry::open()).find(name);
  const auto state = lane ? to_text(lane->state) : "gone";
  print(arguments.has("--json") ? to_json_text({{"lane", name}, {"state", state}}) + '\n'
        : was_running && lane   ? concat("stopped ", name, "; `lane show ", name, "` shows its work\n")
                                : concat(name, " is not running; it is ", state, '\n'));
  return 0;
}

Result<int> discard_lane(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  auto lane = TRY(find_exactly(registry, arguments.get("LANE")));
  if (TRY(registry.await_rescue(lane.name, console::tell))) lane = TRY(registry.find(lane.name));
  if (registry.runner_of(lane.name))
    return fail(lane.name, " is running; run `lane stop ", lane.name, "` first");
  if (!arguments.has("--force")) TRY(run::check_nothing_is_lost(lane));
  console::say("removing " + run::what_goes_with(lane));
  if (workspace::traits_of(lane.place).is_checkout) console::detail("the work tree stays as it is");
  TRY(run::remove_lane(registry, lane, console::tell));
  if (arguments.has("--json"))
    print(to_json_text({{"lane", lane.name}, {"removed", Strings{lane.folder}}}) + '\n');
  return 0;
}

}  // namespace

Command stop_command() {
  return {.name = "stop",
          .summary = "End a running lane, and keep and judge its work so far",
          .example = "lane stop fix-parser",
          .options = {kExactLane, kJsonFlag},
          .run = stop_lane};
}

Command discard_command() {
  return {.name = "discard",
          .summary = "Remove a lane's data, and free its paths",
          .example = "lane discard fix-parser",
          .options = {kExactLane, {"--force", "", "Even if its work has not landed"}, kJsonFlag},
          .run = discard_lane};
}

}  // namespace lanekeep::cli
