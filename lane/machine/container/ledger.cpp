#include "lane/machine/container/ledger.hpp"

#include "common/sys/absence.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "lane/machine/container/engine.hpp"

namespace lanekeep::machine {
namespace {

constexpr int kContainerEntryVersion = 1;
constexpr std::array kAimingVariables{"DOCKER_HOST",          "DOCKER_CONTEXT",   "DOCKER_CONFIG",
                                      "DOCKER_TLS_VERIFY",    "DOCKER_CERT_PATH", "CONTAINER_HOST",
                                      "CONTAINER_CONNECTION", "KUBECONFIG"};

Result<std::string> ledger_folder() { return TRY(state_folder(current_environment())) + "/containers"; }

Result<> remove_from_engine(const ContainerEntry& entry) {
  auto environment = current_environment();
  for (const auto* name : kAimingVariables) environment.erase(name);
  environment.insert(entry.aim.begin(), entry.aim.end());
  auto client = TRY(Client::find(entry.choice, entry.worktree, std::move(environment)));
  TRY(engine_for(entry.choice.kind, std::move(client), entry.name)->remove());
  return forget_container(entry.name);
}

}  // namespace

Environment aim_in(const Environment& environment) {
  Environment aim;
  for (const auto* name : kAimingVariables) {
    if (const auto value = variable(environment, name); !value.empty()) aim[name] = value;
  }
  return aim;
}

Result<> save_container(const ContainerEntry& entry) {
  const auto folder = TRY(ledger_folder());
  TRY(make_folders(folder));
  const Json json{{"version", kContainerEntryVersion}, {"name", entry.name},         {"lane", entry.lane},
                  {"machine", encode(entry.choice)},   {"worktree", entry.worktree}, {"variables", entry.aim},
                  {"lease", trim(encode(entry.lease))}};
  return write_file_atomic(concat(folder, '/', entry.name, ".json"), to_json_text(json, 2) + '\n');
}

Result<> forget_container(const std::string& name) {
  return remove_tree(concat(TRY(ledger_folder()), '/', name, ".json"));
}

Result<ContainerEntry> decode_container(std::string_view text) {
  const auto json = TRY(parse_json(text));
  ContainerEntry entry;
  const auto [machine, lease] = TRY(decoding("entry", [&] {
    if (json.at("version") != kContainerEntryVersion)
      throw std::invalid_argument("a newer lanekeep wrote it; upgrade");
    entry = {.name = json.at("name"), .lane = json.at("lane"), .worktree = json.at("worktree")};
    json.at("variables").get_to(entry.aim);
    return std::pair{json.at("machine").get<Strings>(), json.at("lease").get<std::string>()};
  }));
  entry.choice = TRY(decode_choice(machine));
  entry.lease = TRY(vm::decode_lease(lease));
  if (!vm::is_vm_name(entry.name) || !entry.choice.is_container())
    return fail("it names no container of lanekeep's");
  return entry;
}

Result<vm::Reaped> reap_containers(std::optional<Kind> only) {
  const auto folder = TRY(ledger_folder());
  vm::Reaped reaped;
  for (const auto& file : TRY(empty_if_absent(list_folder(folder)))) {
    if (!file.ends_with(".json")) continue;
    const auto path = path_join(folder, file);
    const auto entry = read_file(path).and_then(decode_container);
    if (!entry && !is_absence(entry.error().code))
      reaped.problems.push_back(
          concat(path, " is damaged (", entry.error().message, "); remove it, and its container"));
    if (!entry || (only && entry->choice.kind != *only)) continue;
    const auto reason = vm::lapse_of(entry->lease);
    if (reason.empty()) continue;
    if (const auto removed = remove_from_engine(*entry)) {
      reaped.removed.emplace_back(entry->name, reason);
    } else {
      reaped.problems.push_back(concat(removed.error().message, "; if it is gone for good, remove ", path));
    }
  }
  return reaped;
}

}  // namespace lanekeep::machine
