#include "lane/run/stored_task.hpp"

#include <array>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "lane/run/withheld_keys.hpp"

namespace lanekeep::run {
namespace {

constexpr int kTaskVersion = 1;
constexpr std::array<std::string_view, 3> kKindNames{"write", "write-or-nothing", "read-review"};

}  // namespace

// MessagePack, because paths need not be UTF-8.
Result<> store_task(const registry::Lane& lane, const Task& task) {
  const auto& policy = task.as_asked ? *task.as_asked : task.policy;
  const auto& boundary = policy.boundary;
  const Json json{{"version", kTaskVersion},
                  {"origin", task.origin},
                  {"folder", task.folder},
                  {"kind", kKindNames.at(static_cast<std::size_t>(task.kind))},
                  {"best_effort", boundary.effort == wire::Effort::kBestEffort},
                  {"read", boundary.read},
                  {"write", boundary.write},
                  {"hide", boundary.hide},
                  {"show", boundary.show},
                  {"machine", encode(task.machine)},
                  {"private_git", task.private_git},
                  {"caches", task.caches},
                  {"known_keys", task.known_keys},
                  {"refusals_are_notes", task.refusals_are_notes},
                  {"policy", to_text(policy)}};
  std::string bytes;
  Json::to_msgpack(json, bytes);
  return write_file_atomic(lane.files().task(), bytes);
}

Result<Task> stored_task(const registry::Lane& lane) {
  const auto path = lane.files().task();
  const auto bytes = TRY(read_file(path));
  Task task{.repository = TRY(git::repository_at(lane.worktree)), .place = lane.place, .name = lane.name};
  wire::Boundary exact;
  auto machine = machine::encode({machine::usual_kind_for(lane.place)});
  const auto policy_text = TRY(decoding(path, [&] {
    const auto json = from_msgpack(bytes);
    if (json.at("version") != kTaskVersion) throw std::invalid_argument("a newer lanekeep wrote it; upgrade");
    json.at("origin").get_to(task.origin);
    json.at("folder").get_to(task.folder);
    json.at("caches").get_to(task.caches);
    if (json.contains("known_keys")) json.at("known_keys").get_to(task.known_keys);
    task.refusals_are_notes = json.value("refusals_are_notes", false);
    json.at("read").get_to(exact.read);
    json.at("write").get_to(exact.write);
    json.at("hide").get_to(exact.hide);
    exact.show = json.value("show", Strings{});
    machine = json.value("machine", machine);
    task.private_git = json.value("private_git", false);
    if (json.at("best_effort").get<bool>()) exact.effort = wire::Effort::kBestEffort;
    task.kind = enum_from<evidence::LaneKind>(kKindNames, json.at("kind"));
    return json.at("policy").get<std::string>();
  }));
  task.machine = TRY(machine::decode_choice(machine));
  task.policy = TRY(policy::parse_policy(policy_text, path));
  exact.profile = task.policy.boundary.profile;
  exact.limits = task.policy.boundary.limits;
  task.policy.boundary = std::move(exact);
  task.policy.own = lane.owned;
  remember_keys(task);
  if (lane.run_folder != lane.folder) task.run_folder = lane.run_folder;
  if (!is_folder(task.folder)) task.folder = lane.worktree;
  return task;
}

Result<policy::Policy> stored_policy(const registry::Lane& lane) {
  const auto path = lane.files().task();
  const auto bytes = TRY(read_file(path));
  const auto text = TRY(decoding(path, [&] { return from_msgpack(bytes).at("policy").get<std::string>(); }));
  return policy::parse_policy(text, path);
}

}  // namespace lanekeep::run
