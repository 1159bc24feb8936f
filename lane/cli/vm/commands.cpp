#include <poll.h>

#include <climits>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/host/table.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/vm/exec.hpp"
#include "lane/machine/container/ledger.hpp"
#include "lane/machine/lima/copy.hpp"
#include "lane/registry/registry.hpp"
#include "vmctl/fleet.hpp"
#include "vmctl/qemu/process.hpp"

namespace lanekeep::cli {
namespace {

// A boot takes every core that it can, so a short task gets to finish first.
constexpr int kRefillDelayMilliseconds = 3000;

void report(const Arguments& arguments, const Json& json) {
  if (arguments.has("--json")) print(to_json_text(json, 2) + '\n');
}

int status_after(const Strings& problems) {
  for (const auto& problem : problems) console::say(problem, Tone::kBad);
  return problems.empty() ? 0 : kOwnFailure;
}

// The size and the time that the flags ask for, or else the defaults.
Result<vm::Settings> settings_in(const Arguments& arguments, const vm::Fleet& fleet) {
  auto settings = fleet.settings();
  TRY(vm::set_count("--cpus", arguments.get("--cpus"), settings.size.cpus));
  TRY(vm::set_size("--memory", arguments.get("--memory"), settings.size.memory));
  TRY(vm::set_size("--disk", arguments.get("--disk"), settings.size.disk));
  TRY(vm::set_size("--max-size", arguments.get("--max-size"), settings.copy_out));
  TRY(vm::set_time("--timeout", arguments.get("--timeout"), settings.time));
  return settings;
}

Result<int> create_vm(const Arguments& arguments) {
  const auto fleet = TRY(vm::Fleet::open(console::tell));
  const auto settings = TRY(settings_in(arguments, fleet));
  vm::Task task{.lifetime = settings.time};
  if (arguments.has("--owner")) {
    const auto pid = parse_number(arguments.get("--owner")).value_or(0);
    if (pid == 0 || pid > INT_MAX)
      return fail("--owner takes a process id, not '", arguments.get("--owner"), "'");
    task.owner = TRY(vm::token_of(static_cast<pid_t>(pid)));
  }
  const auto blueprint = TRY(fleet.blueprint(arguments.get("--image"), settings.size,
                                             {.containers = arguments.has("--containers")}));
  TRY(interruption::watch());
  const auto entry = TRY(fleet.acquire(blueprint, task)).entry;
  vm::remark_on(entry, blueprint.image, console::tell);
  const auto text = arguments.has("--json") ? to_json_text(summary(entry), 2) : entry.name;
  if (write_all(STDOUT_FILENO, text + '\n')) return 0;
  TRY(fleet.close(entry.name));
  return fail("nothing is reading the new VM's name, so it was closed");
}

Result<int> copy_files(const Arguments& arguments, bool inward) {
  const auto fleet = TRY(vm::Fleet::open(console::tell));
  const auto limit = TRY(settings_in(arguments, fleet)).copy_out;
  const auto entry = TRY(fleet.find_running(arguments.get("NAME")));
  const auto user = arguments.has("--root") ? vm::GuestUser::kRoot : vm::GuestUser::kAgent;
  const auto source = arguments.get("SOURCE");
  const auto destination = arguments.get("DESTINATION");
  if (source.empty() || destination.empty()) return fail("a path is empty; name a source and a destination");
  TRY(interruption::watch());
  const auto copied = TRY(inward ? vm::copy_in(entry, user, source, destination)
                                 : vm::copy_out(entry, user, source, destination, limit));
  report(arguments, {{"name", entry.name},
                     {"destination", copied.destination},
                     {"files", copied.files},
                     {"bytes", copied.bytes}});
  return 0;
}

Result<int> close_vm(const Arguments& arguments) {
  const auto name = arguments.get("NAME");
  if (!vm::is_vm_name(name)) return fail("'", name, "' is not the name of a VM; see `lane vm list`");
  const auto fleet = TRY(vm::Fleet::open(console::tell));
  TRY(interruption::watch());
  const bool closed = TRY(fleet.close(name));
  report(arguments, {{"name", name}, {"closed", closed}});
  if (!closed) console::say(concat("there is no VM ", name, ", so nothing to close"), Tone::kQuiet);
  return 0;
}

Result<int> list_vms(const Arguments& arguments) {
  const auto entries = TRY(TRY(vm::Fleet::open(console::tell)).list());
  auto json = Json::array();
  std::vector<Strings> rows{{"NAME", "STATE", "LANE", "IMAGE", "SIZE", "ENDS"}};
  for (const auto& entry : entries.sound) {
    json.push_back(summary(entry));
    if (!vm::reason_to_reap(entry).empty()) json.back()["state"] = "ended";
    rows.push_back({entry.name, json.back()["state"], entry.lane.empty() ? "-" : entry.lane, entry.image,
                    describe(entry.size), json.back()["ends"]});
  }
  report(arguments, json);
  if (!arguments.has("--json") && !entries.sound.empty()) print(format_table(rows));
  return status_after(entries.damaged);
}

Result<int> refill_pool(const vm::Fleet& fleet) {
  ::poll(nullptr, 0, kRefillDelayMilliseconds);
  TRY(interruption::check());
  TRY(fleet.reap());
  TRY(fleet.fill_pool());
  return 0;
}

Result<int> warm_vms(const Arguments& arguments) {
  const auto fleet = TRY(vm::Fleet::open(console::tell));
  TRY(interruption::watch());
  if (arguments.has("--refill")) return refill_pool(fleet);
  const auto count = parse_number(arguments.get("N"));
  if (!count) return fail("say how many VMs to keep warm, as in `lane vm warm 1`; 0 ends it");
  if (const auto most = fleet.settings().most_vms; *count > most) {
    return fail("at most ", count_of(most, "VM"), " may run at once; raise LANEKEEP_VM_MAX to keep ", *count,
                " warm");
  }
  const auto settings = TRY(settings_in(arguments, fleet));
  const auto image =
      *count == 0 ? image::Image{} : TRY(fleet.blueprint(arguments.get("--image"), settings.size)).image;
  fleet.reap_aloud();
  TRY(fleet.set_pool({*count, image.name, settings.size, settings.time, vm::now() + settings.time},
                     image.digest));
  if (const auto filled = fleet.fill_pool(); !filled) {
    TRY(fleet.set_pool({}, ""));
    return tl::unexpected(filled.error());
  }

  auto warm = Json::array();
  for (const auto& entry : TRY(fleet.await_pool())) {
    if (warm.empty()) vm::remark_on(entry, image, console::tell);
    warm.push_back(summary(entry));
  }
  report(arguments, warm);
  console::say(concat(count_of(warm.size(), "VM"), " warm",
                      warm.size() < *count ? "; more boot as others close" : ""));
  return 0;
}

// The lanes whose watchers were fetching their work. A damaged registry must not keep VMs from being reaped.
Strings await_rescues() {
  Strings rescued;
  auto registry = registry::Registry::open();
  if (!registry) return rescued;
  for (const auto& lane : registry->list("").value_or(std::vector<registry::Lane>{})) {
    if (lane.state == registry::State::kRunning &&
        registry->await_rescue(lane.name, console::tell).value_or(false))
      rescued.push_back(lane.name);
  }
  return rescued;
}

Result<int> reap_vms(const Arguments& arguments) {
  auto removed = Json::array();
  Strings problems;
  const auto fleet = TRY(vm::Fleet::open(console::tell));
  const auto before = TRY(fleet.list()).sound;
  const auto rescued = await_rescues();
  auto vms = TRY(fleet.reap());
  const auto after = TRY(fleet.list()).sound;
  for (const auto& entry : before) {
    if (std::ranges::count(rescued, entry.lane) != 0 &&
        std::ranges::count(after, entry.name, &vm::Entry::name) == 0 &&
        std::ranges::count(vms.removed, entry.name, [](const auto& one) { return one.first; }) == 0)
      vms.removed.emplace_back(entry.name, vm::kOwnerHasEnded);
  }
  const auto containers = TRY(machine::reap_containers());
  for (const auto& [what, reaped] : {std::pair{"VM", vms}, std::pair{"container", containers}}) {
    for (const auto& [name, reason] : reaped.removed) {
      removed.push_back({{"name", name}, {"reason", reason}});
      console::say(concat("removed the ", what, ' ', name, ": ", reason));
    }
    problems.insert(problems.end(), reaped.problems.begin(), reaped.problems.end());
  }
  if (removed.empty() && problems.empty()) console::say("no VM was left behind, and no container");
  report(arguments, {{"removed", removed}, {"problems", problems}});
  return status_after(problems);
}

}  // namespace

std::vector<Command> vm_commands() {
  const Option json{"--json", "", "Report as JSON"};
  const Option name{"NAME", "", "The VM", Count::kRequired};
  const Option root{"--root", "", "Act as the guest's root, and not as the agent"};
  const Option destination{"DESTINATION", "", "The copy's path, or a folder if it ends in /",
                           Count::kRequired};
  const Option image{"--image", "NAME", "The image to boot (default: $LANEKEEP_IMAGE, else default)"};
  const Option cpus{"--cpus", "N", "CPUs (default: 4)"};
  const Option memory{"--memory", "SIZE", "Memory (default: 8GiB)"};
  const Option disk{"--disk", "SIZE", "Disk (default: 30GiB)"};
  return {
      {.name = "vm create",
       .summary = "Boot a VM with no network, and print its name",
       .example = "vm=$(lane vm create --owner $$)",
       .options = {image,
                   cpus,
                   memory,
                   disk,
                   {"--timeout", "TIME", "The VM's lifetime (default: 60m)"},
                   {"--owner", "PID", "End the VM when this process ends"},
                   {"--containers", "", "Refuse an image that has no container engine"},
                   json},
       .run = create_vm},
      vm::exec_command(),
      {.name = "vm copy-in",
       .summary = "Copy a file or a folder into a VM",
       .example = "lane vm copy-in lane-0123456789ab ./project /work/project",
       .options = {name, {"SOURCE", "", "On the host", Count::kRequired}, destination, root, json},
       .run = [](const Arguments& arguments) { return copy_files(arguments, true); }},
      {.name = "vm copy-out",
       .summary = "Copy a file or a folder out of a VM",
       .example = "lane vm copy-out lane-0123456789ab /work/project/report.txt .",
       .options = {name,
                   {"SOURCE", "", "In the guest", Count::kRequired},
                   destination,
                   {"--max-size", "SIZE", "Refuse more than this (default: 256MiB)"},
                   root,
                   json},
       .run = [](const Arguments& arguments) { return copy_files(arguments, false); }},
      {.name = "vm close",
       .summary = "End a VM and delete its disk",
       .example = "lane vm close lane-0123456789ab",
       .options = {name, json},
       .run = close_vm},
      {.name = "vm list",
       .summary = "List the VMs",
       .example = "lane vm list",
       .options = {json},
       .run = list_vms},
      {.name = "vm warm",
       .summary = "Keep N VMs booted, each ready for one task",
       .example = "lane vm warm 1",
       .options = {{"N", "", "How many to keep; 0 ends them all"},
                   image,
                   cpus,
                   memory,
                   disk,
                   {"--timeout", "TIME", "How long a warm VM waits for a task (default: 60m)"},
                   {"--refill", "", "Only replace the warm VMs that tasks took; lane runs this itself"},
                   json},
       .run = warm_vms},
      {.name = "reap",
       .summary = "Remove the VMs and containers that killed or expired lanes left behind",
       .example = "lane reap",
       .options = {json},
       .run = reap_vms},
  };
}

}  // namespace lanekeep::cli
