#include "lane/gate/trial.hpp"

#include <fcntl.h>

#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "envscrub/redactor.hpp"
#include "lane/agents/equip.hpp"
#include "lane/gate/dependencies.hpp"
#include "lane/gate/trees.hpp"
#include "lane/record/record.hpp"
#include "lane/run/lane_run.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/run/withheld_keys.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::gate {
namespace {

constexpr const char* kEachLine = R"(for line; do printf '$ %s\n' "$line"; sh -c "$line" || exit; done)";
constexpr std::size_t kLinesShown = 30;

Result<run::Task> task_for(run::Task task, const std::string& folder, const Strings& commands) {
  auto& boundary = task.policy.boundary;
  std::ranges::move(std::exchange(boundary.write, {}), std::back_inserter(boundary.read));
  policy::move_paths(boundary, task.repository.worktree, folder);
  // All of the work tree can be written, and a path that is not in the candidate cannot be shown.
  std::erase_if(boundary.read,
                [&](const std::string& path) { return is_within(path, folder) || !path_exists(path); });
  task.shown_at = task.repository.worktree;
  if (boundary.profile == wire::Profile::kLocked) boundary.profile = wire::Profile::kStandard;
  task.repository = TRY(git::repository_at(folder));
  task.folder = folder;
  task.command = {"sh", "-c", kEachLine, "sh"};
  task.command.insert(task.command.end(), commands.begin(), commands.end());
  task.policy.own = {"**"};
  run::withdraw_keys(task);
  task.policy.agent.clear();
  task.private_git = false;
  task.kind = evidence::LaneKind::kWriteOrNothing;
  task.place = workspace::for_throw_away_tree(task.place);
  task.name = "gate-" + random_hex(4);
  task.run_folder.clear();
  return task;
}

// Returns the manifest. The lane is gone afterwards, but for its output, which is kept at `log`.
Result<Json> run_and_remove(registry::Registry& registry, run::Task task, const std::string& log) {
  TRY(agents::equip(registry, task));
  // The trial's own verdict would read as if it were the gate's.
  const run::Listener nobody = [](const run::Event& /*event*/) { return Result<>(); };
  auto machine = TRY(run::machine_for(task, nobody));
  std::string conflict;
  auto admitted = TRY(run::admit(registry, task, conflict));
  const auto output = admitted.lane.files().output();
  auto ended = run::run_lane(registry, std::move(admitted), task, std::move(machine), nobody);
  if (::rename(output.c_str(), log.c_str()) != 0) ::unlink(log.c_str());
  TRY(registry.remove(task.name));
  if (ended && ended->manifest.empty()) return fail("sh could not be started in the lane");
  return parse_json(TRY(std::move(ended)).manifest);
}

std::string end_of(int fd) {
  const auto size = ::lseek(fd, 0, SEEK_END);
  ::lseek(fd, std::max<off_t>(0, size - (off_t{1} << 20)), SEEK_SET);
  return read_all(fd).value_or("");
}

void show_end(const std::string& output, const Strings& patterns) {
  auto redactor = envscrub::Redactor::make({.patterns = patterns});
  const auto lines = redactor ? split(redactor->redact(output), '\n') : Strings{};
  for (auto i = lines.size() - std::min(lines.size(), kLinesShown); i < lines.size(); ++i) {
    console::detail(lines[i].substr(0, 500), Tone::kQuiet);
  }
}

std::string why_it_failed(const Json& manifest, const Strings& commands, const std::string& output) {
  if (!manifest.at("faults").empty()) return manifest.at("faults").at(0).get<std::string>();
  const auto& command = manifest.at("command");
  if (command.at("exit") == 0) return manifest.at("verdict").value("summary", "");
  std::string culprit = "a command";
  for (const auto& line : commands) {
    if (contains(output, concat("$ ", line, '\n'))) culprit = concat('`', line, '`');
  }
  const auto reason = command.value("reason", "");
  return concat(culprit, " exited ", to_json_text(command.at("exit")),
                reason.empty() ? "" : " (" + reason + ')');
}

}  // namespace

Reach reach_of(const run::Task& task) {
  Reach reach{{task.repository.worktree, task.origin}};
  for (const auto& path : task.policy.boundary.write)
    reach.folders.push_back(resolve_path(path).value_or(path));
  return reach;
}

Result<Tried> run_trial(registry::Registry& registry, const Git& git, const registry::Lane& lane,
                        const Trial& trial) {
  auto tried = TRY(try_commands(registry, git, lane, trial, Failure::kShown));
  if (!tried.failure.empty()) return fail(tried.failure, "; the output is in ", tried.log);
  return tried;
}

Result<Tried> try_commands(registry::Registry& registry, const Git& git, const registry::Lane& lane,
                           const Trial& trial, Failure failure) {
  auto task = TRY(run::stored_task(lane));
  console::say(concat("running `", join(trial.commands, "`, `"), "` in a fresh lane",
                      trial.name.empty() ? "" : ", for ", trial.name),
               Tone::kQuiet);
  const auto folder = TRY(real_path(TRY(git.new_folder())));
  TRY(check_out(git, trial.tree, folder));
  const auto dependencies = TRY(dependencies_for(lane, task, folder));
  task.policy.carry = dependencies.paths;
  TRY(git.start_repository(folder, trial.parent, dependencies.paths));
  TRY(interruption::check());

  // What a lane prints could pass for the checklist, so it does not reach the terminal as it is.
  const auto nowhere = TRY(open_file("/dev/null", O_RDWR));
  const auto output = TRY(open_file(folder + ".output", O_RDWR | O_CREAT | O_APPEND));
  ::unlink((folder + ".output").c_str());
  auto fresh = TRY(task_for(task, folder, trial.commands));
  fresh.streams = {.fds = {nowhere.get(), output.get(), output.get()}, .allow_terminal = false};
  auto log = lane.files().gate_log();
  if (!trial.name.empty()) log.insert(log.rfind('.'), '.' + trial.name);
  const auto manifest = run_and_remove(registry, fresh, log);
  if (manifest && manifest->at("exit") == 0) {
    Strings changed;
    for (const auto& change : manifest->at("changes")) changed.push_back(change.value("path", ""));
    return Tried{.changed = std::move(changed), .warning = dependencies.warning, .log = log};
  }
  const auto end = end_of(output.get());
  const auto status =
      manifest && manifest->at("faults").empty() ? manifest->at("command").at("exit") : Json();
  const bool command_failed = status.is_number_integer() && status != 0;
  if (failure == Failure::kShown || !command_failed) show_end(end, task.policy.redact);
  if (!manifest) return tl::unexpected(manifest.error());
  auto why = why_it_failed(*manifest, trial.commands, end);
  if (!command_failed) return fail(why, "; the output is in ", log);
  return Tried{.warning = dependencies.warning,
               .failure = std::move(why),
               .exit_status = status.get<int>(),
               .log = log};
}

}  // namespace lanekeep::gate
