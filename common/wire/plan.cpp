#include "common/wire/plan.hpp"

#include "common/sys/path.hpp"
#include "common/wire/json.hpp"

// In the library's namespace, where it looks for conversions.
template <>
struct nlohmann::adl_serializer<std::chrono::milliseconds> {
  static void to_json(lanekeep::Json& json, std::chrono::milliseconds time) { json = time.count(); }
  static void from_json(const lanekeep::Json& json, std::chrono::milliseconds& time) {
    time = std::chrono::milliseconds(json.get<std::int64_t>());
  }
};

namespace lanekeep::wire {
namespace {

constexpr int kPlanVersion = 2;

// The one list of a plan's fields, for both directions.
void each_field(auto& plan, auto& terminal, const auto& visit) {
  visit("lane", plan.lane);
  visit("command", plan.command);
  visit("worktree", plan.worktree);
  visit("shown_at", plan.shown_at);
  visit("copy", plan.copy.tree);
  visit("copy_git_folders", plan.copy.git_folders);
  visit("copy_layers", plan.copy.layers);
  visit("copy_stores", plan.copy.stores);
  visit("private_git", plan.private_git);
  visit("folder", plan.folder);
  visit("leftovers", plan.leftovers);
  visit("private_root", plan.private_root);
  visit("unseen", plan.unseen);
  visit("environment", plan.environment);
  visit("keep", plan.environment_rules.keep);
  visit("drop", plan.environment_rules.drop);
  visit("set", plan.environment_rules.set);
  visit("profile", plan.boundary.profile);
  visit("read", plan.boundary.read);
  visit("write", plan.boundary.write);
  visit("hide", plan.boundary.hide);
  visit("effort", plan.boundary.effort);
  visit("time", plan.boundary.limits.time);
  visit("memory", plan.boundary.limits.memory);
  visit("disk", plan.boundary.limits.disk);
  visit("processes", plan.boundary.limits.processes);
  visit("cpus", plan.boundary.limits.cpus);
  visit("brief", plan.brief);
  visit("home_files", plan.home_files);
  visit("renewed_files", plan.renewed_files);
  visit("named_files", plan.named_files);
  visit("broker_ports", plan.broker_ports);
  visit("hand_over_listeners", plan.hand_over_listeners);
  visit("hand_over_terminal", plan.hand_over_terminal);
  visit("errors_join_output", plan.errors_join_output);
  visit("guarded", plan.guarded);
  visit("containers", plan.containers);
  visit("in_container", plan.in_container);
  visit("container_mounts", plan.container_mounts);
  visit("trace", plan.trace);
  visit("debug", plan.debug);
  visit("rows", terminal.size.rows);
  visit("columns", terminal.size.columns);
  visit("terminal_input", terminal.input);
  visit("terminal_output", terminal.output);
  visit("terminal_errors", terminal.errors);
  visit("cooked_by_host", terminal.cooked_by_host);
}

}  // namespace

void move_worktree(Plan& plan, const std::string& to) {
  const auto from = std::exchange(plan.worktree, to);
  plan.shown_at.clear();
  const auto move = [&](std::string& path) {
    if (is_within(path, from)) path.replace(0, from.size(), to);
  };
  move(plan.folder);
  if (!plan.command.empty()) move(plan.command[0]);
  for (auto* paths : {&plan.boundary.read, &plan.boundary.write, &plan.boundary.hide})
    std::ranges::for_each(*paths, move);
}

std::string encode(const Plan& plan) {
  Json json{{"version", kPlanVersion}, {"terminal", plan.terminal.has_value()}};
  const auto terminal = plan.terminal.value_or(Terminal{});
  each_field(plan, terminal, [&](const char* name, const auto& field) { json[name] = field; });
  std::string bytes;
  Json::to_msgpack(json, bytes);
  return bytes;
}

Result<Plan> decode_plan(std::string_view bytes) {
  return decoding("plan", [&] {
    const auto json = from_msgpack(bytes);
    if (json.at("version") != kPlanVersion) {
      throw std::invalid_argument("lane and lane-guest are of different releases; run `lane image build`");
    }
    Plan plan;
    Terminal terminal;
    each_field(plan, terminal, [&](const char* name, auto& field) { json.at(name).get_to(field); });
    if (json.at("terminal").get<bool>()) plan.terminal = terminal;
    return plan;
  });
}

}  // namespace lanekeep::wire
