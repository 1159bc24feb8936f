// What `lane run` and `lane resume` do once their flags are read, for the commands that are those two with
// other defaults.
#pragma once

#include "lane/cli/task_options.hpp"
#include "lane/run/follow_up.hpp"
#include "lane/run/lane_run.hpp"

namespace lanekeep::cli {

// Changes the task that the flags ask for, before anything is started.
struct RunDefaults {
  std::optional<policy::Policy> policy;
  std::function<Result<>(AskedTask&)> adjust;
  run::Listener listener;  // Default: `show_event`.
};

// Where another lane is in the way, `conflict` gets its name.
Result<run::Ended> first_run(const Arguments& arguments, const RunDefaults& defaults, std::string& conflict);
Result<run::Ended> follow_up(const Arguments& arguments, const RunDefaults& defaults, std::string& conflict);

}  // namespace lanekeep::cli
