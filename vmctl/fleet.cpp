#include "vmctl/fleet.hpp"

#include <poll.h>

#include "common/host/console.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "vmctl/post_mortem.hpp"
#include "vmctl/qemu/process.hpp"
#include "vmctl/teardown.hpp"
#include "vmctl/turn.hpp"

namespace lanekeep::vm {
namespace {

bool always(const Record& /*record*/) { return true; }

// Long enough for each step of a boot to take all the time that it is allowed.
Moment boot_deadline(const Settings& settings) {
  return now() + settings.boot_time * 5 + std::chrono::minutes(1);
}

}  // namespace

Result<Fleet> Fleet::open() {
  const auto environment = current_environment();
  Fleet fleet;
  fleet.install_ = TRY(this_install());
  fleet.state_folder_ = TRY(state_folder(environment));
  fleet.settings_ = TRY(read_settings(environment));
  fleet.self_ = TRY(token_of(::getpid()));
  return fleet;
}

Result<Blueprint> Fleet::blueprint(const std::string& image_name, const Size& wanted,
                                   image::Needs needs) const {
  const auto environment = current_environment();
  const auto name = TRY(image::chosen_name(image_name, environment));
  auto found = image::find_image(TRY(cache_folder(environment)), name, install_, needs);
  // A missing program is told first, since building an image needs some of the same.
  Blueprint blueprint{.wanted = wanted};
  blueprint.programs = TRY(find_programs(install_, found ? found->architecture : image::kHostArchitecture));
  blueprint.image = TRY(std::move(found));
  const auto& parent = settings_.parent_folder;
  TRY(check_folder_name(path_join(parent, new_name())));
  if (!is_folder(parent)) return fail("there is no folder ", parent, "; make it, or set LANEKEEP_VM_FOLDER");
  blueprint.size = TRY(fit(wanted, host_capacity(parent), blueprint.image.disk_size));
  blueprint.account = TRY(vm_account(settings_));
  for (const auto& path : {parent, blueprint.programs.qemu}) {
    if (can_reach(blueprint.account, path)) continue;
    return fail("root's VMs run as an unprivileged account, which cannot reach ", path,
                "; move it elsewhere");
  }
  return blueprint;
}

Result<Record> Fleet::new_record(const Blueprint& blueprint, State state) const {
  Record record{.name = new_name(),
                .state = state,
                .created = now(),
                .lease = {boot_deadline(settings_), self_},
                .account = blueprint.account,
                .image = blueprint.image.name,
                .image_digest = blueprint.image.digest,
                .wanted = blueprint.wanted,
                .size = blueprint.size};
  record.layout = {path_join(settings_.parent_folder, record.name)};
  if (path_exists(record.layout.folder)) return fail(record.layout.folder, " exists already; try again");
  return record;
}

Result<Acquired> Fleet::acquire(const Blueprint& blueprint, const Task& task) const {
  reap_aloud();
  auto record = TRY(new_record(blueprint, State::kWaiting));
  record.lane = task.lane;
  TRY(TRY(Ledger::open(state_folder_)).save(record));
  auto acquired = await_turn(record, task);
  if (!acquired) return abandon(record.name, acquired.error());
  if (acquired->was_warm) {
    refill_later();
    return acquired;
  }
  console::say(concat("booting the VM ", record.name, " (", describe(record.size), ')'),
               console::Tone::kQuiet);
  TRY(boot_as(record, blueprint, State::kRunning, task));
  return Acquired{record};
}

Result<Acquired> Fleet::await_turn(Record& record, const Task& task) const {
  for (bool said = false;; ::poll(nullptr, 0, kTurnTickMilliseconds)) {
    TRY(check_still_wanted(task.owner));
    Turn turn;
    {
      auto ledger = TRY(Ledger::open(state_folder_));
      if (TRY(ledger.find(record.name)).state != State::kWaiting)
        return fail("the VM was closed while it waited");
      turn = turn_of(record, TRY(ledger.entries()).records, settings_.most_vms, now());
      if (turn.step == Turn::Step::kTake) {
        auto warm = TRY(ledger.find(turn.other));
        warm.state = State::kRunning;
        warm.lane = task.lane;
        warm.lease = {now() + task.lifetime, task.owner};
        TRY(ledger.save(warm));
        TRY(ledger.erase(record.name));
        if (auto pool = ledger.pool()) {
          pool->deadline = now() + task.lifetime + pool->idle_time;
          (void)ledger.save(*pool);
        }
        return Acquired{warm, true};
      }
      if (turn.step == Turn::Step::kBoot) record.state = State::kBooting;
      record.lease.deadline = boot_deadline(settings_);
      TRY(ledger.save(record));
    }
    if (turn.step == Turn::Step::kBoot) return Acquired{record};
    if (turn.step == Turn::Step::kEvict) {
      TRY(close_if(turn.other, is_spare));
    } else if (!std::exchange(said, true)) {
      console::say(concat("waiting for a turn: at most ", count_of(settings_.most_vms, "VM"),
                          " may run at once (see `lane vm list`; LANEKEEP_VM_MAX sets this)"));
    }
    TRY(reap());
  }
}

Result<> Fleet::boot_as(Record& record, const Blueprint& blueprint, State state, const Task& task) const {
  const auto booted = [&]() -> Result<> {
    TRY(boot(record, blueprint, install_, settings_.boot_time, task.owner));
    TRY(check_still_wanted(task.owner));
    auto ledger = TRY(Ledger::open(state_folder_));
    if (TRY(ledger.find(record.name)).state != record.state) return fail("the VM was closed while it booted");
    record.state = state;
    record.lease = {now() + task.lifetime, task.owner};
    return ledger.save(record);
  }();
  if (booted) return {};
  if (const int code = booted.error().code; code != EINTR && code != ECANCELED) keep_logs_of(record);
  // By the record in hand: the registry's may be gone, or damaged.
  (void)destroy(record);
  return abandon(record.name, booted.error());
}

// They are about to go with the VM's folder, and a rare failure may not come again.
void Fleet::keep_logs_of(const Record& record) const {
  const auto logs = logs_of(record.layout);
  const auto path = state_folder_ + "/failed-boot.log";
  if (logs.empty() || !write_file_atomic(path, logs)) return;
  console::say("the logs of the failed boot are in " + path, console::Tone::kQuiet);
}

tl::unexpected<Error> Fleet::abandon(const std::string& name, Error original) const {
  if (const auto closed = close_if(name, always); !closed) {
    console::say(closed.error().message, console::Tone::kWarning);
  }
  return tl::unexpected(std::move(original));
}

Result<bool> Fleet::close_if(const std::string& name,
                             const std::function<bool(const Record&)>& condition) const {
  if (!Ledger::exists(state_folder_)) return false;
  Record record;
  {
    auto ledger = TRY(Ledger::open(state_folder_));
    auto found = ledger.find(name);
    if (!found && found.error().code == ENOENT) return false;
    record = TRY(std::move(found));
    if (!condition(record)) return false;
    // Should this process be killed from here on, the next reap finishes the work. A full disk may keep
    // that from being written, and is the more reason to go on.
    record.state = State::kClosing;
    record.lease.owner = self_;
    (void)ledger.save(record);
  }
  TRY(destroy(record));
  TRY(TRY(Ledger::open(state_folder_)).erase(name));
  return true;
}

Result<bool> Fleet::close(const std::string& name) const {
  const bool closed = TRY(close_if(name, always));
  if (closed) refill_later();
  return closed;
}

Result<> Fleet::keep(const std::string& name, std::chrono::milliseconds lifetime) const {
  auto ledger = TRY(Ledger::open(state_folder_));
  auto record = TRY(ledger.find(name));
  if (record.state != State::kRunning || !why_stopped(record).empty()) return fail("the VM has stopped");
  record.state = State::kKept;
  record.lease = {now() + lifetime, ""};
  return ledger.save(record);
}

Result<Entries> Fleet::list() const {
  if (!Ledger::exists(state_folder_)) return Entries{};
  return TRY(Ledger::open(state_folder_)).entries();
}

Result<Record> Fleet::find_running(const std::string& name) const {
  if (!Ledger::exists(state_folder_))
    return fail("there is no VM '", name, "'; make one with `lane vm create`");
  auto record = TRY(TRY(Ledger::open(state_folder_)).find(name));
  if (record.state != State::kRunning && record.state != State::kKept) {
    return fail("the VM ", name, " is ", to_text(record.state),
                ", and takes no commands; use `lane vm create`");
  }
  if (const auto reason = why_stopped(record); !reason.empty()) {
    return fail("the VM ", name, " has stopped: ", reason, "; `lane reap` removes it");
  }
  return record;
}

Result<Reaped> Fleet::reap() const {
  auto entries = TRY(list());
  Reaped reaped{.problems = std::move(entries.damaged)};
  for (const auto& record : entries.records) {
    const auto reason = reason_to_reap(record);
    if (reason.empty()) continue;
    // Asked again under the lock, since a task may have taken the VM meanwhile.
    const auto closed =
        close_if(record.name, [](const Record& fresh) { return !reason_to_reap(fresh).empty(); });
    if (!closed) reaped.problems.push_back(closed.error().message);
    if (closed.value_or(false)) reaped.removed.emplace_back(record.name, reason);
  }
  return reaped;
}

void Fleet::reap_aloud() const {
  const auto reaped = reap();
  if (!reaped) return console::say(reaped.error().message, console::Tone::kWarning);
  for (const auto& [name, reason] : reaped->removed) {
    console::say(concat("removed the VM ", name, ": ", reason), console::Tone::kQuiet);
  }
  for (const auto& problem : reaped->problems) console::say(problem, console::Tone::kWarning);
}

}  // namespace lanekeep::vm
