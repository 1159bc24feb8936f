#include "vmctl/fleet.hpp"

#include <poll.h>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "image/builder/layer.hpp"
#include "vmctl/guest.hpp"
#include "vmctl/post_mortem.hpp"
#include "vmctl/qemu/process.hpp"
#include "vmctl/teardown.hpp"
#include "vmctl/turn.hpp"

namespace lanekeep::vm {
namespace {

bool always(const Entry& /*entry*/) { return true; }

// Long enough for each step of a boot to take all the time that it is allowed.
Moment boot_deadline(const Settings& settings) {
  return now() + settings.boot_time * 5 + std::chrono::minutes(1);
}

}  // namespace

Result<Fleet> Fleet::open(Notify notify) {
  const auto environment = current_environment();
  Fleet fleet;
  fleet.notify_ = std::move(notify);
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
  blueprint.programs =
      TRY(find_programs(install_, found ? found->architecture : image::kHostArchitecture, settings_));
  blueprint.image = TRY(std::move(found));
  const auto& parent = settings_.parent_folder;
  TRY(check_folder_name(path_join(parent, new_name())));
  if (!is_folder(parent)) return fail("there is no folder ", parent, "; make it, or set LANEKEEP_VM_FOLDER");
  blueprint.size = TRY(fit(wanted, host_capacity(parent), blueprint.image.disk_size));
  blueprint.account = TRY(vm_account(settings_, notify_));
  for (const auto& path : {parent, blueprint.programs.qemu}) {
    if (can_reach(blueprint.account, path)) continue;
    return fail("root's VMs run as an unprivileged account, which cannot reach ", path,
                "; move it elsewhere");
  }
  return blueprint;
}

Result<Entry> Fleet::new_entry(const Blueprint& blueprint, State state) const {
  Entry entry{.name = new_name(),
              .state = state,
              .created = now(),
              .lease = {boot_deadline(settings_), self_},
              .account = blueprint.account,
              .image = blueprint.image.name,
              .image_digest = blueprint.image.digest,
              .wanted = blueprint.wanted,
              .size = blueprint.size};
  if (const auto& oci = blueprint.image.oci) entry.interior = oci->root.interior;
  entry.vz = blueprint.programs.vz;
  entry.layout = {path_join(settings_.parent_folder, entry.name)};
  if (path_exists(entry.layout.folder)) return fail(entry.layout.folder, " exists already; try again");
  return entry;
}

Result<Acquired> Fleet::acquire(const Blueprint& blueprint, const Task& task) const {
  reap_aloud();
  auto entry = TRY(new_entry(blueprint, State::kWaiting));
  entry.lane = task.lane;
  TRY(TRY(Ledger::open(state_folder_)).save(entry));
  auto acquired = await_turn(entry, task);
  if (!acquired) return abandon(entry.name, acquired.error());
  if (acquired->was_warm) {
    refill_later();
    return acquired;
  }
  notify_({concat("booting the VM ", entry.name, " (", describe(entry.size), ')'), Tone::kQuiet});
  TRY(boot_as(entry, blueprint, State::kRunning, task));
  return Acquired{entry};
}

Result<Acquired> Fleet::await_turn(Entry& entry, const Task& task) const {
  for (bool said = false;; ::poll(nullptr, 0, kTurnTickMilliseconds)) {
    TRY(check_still_wanted(task.owner));
    Turn turn;
    {
      auto ledger = TRY(Ledger::open(state_folder_));
      if (TRY(ledger.find(entry.name)).state != State::kWaiting)
        return fail("the VM was closed while it waited");
      turn = turn_of(entry, TRY(ledger.entries()).sound, settings_.most_vms, now());
      if (turn.step == Turn::Step::kTake) {
        auto warm = TRY(ledger.find(turn.other));
        warm.state = State::kRunning;
        warm.lane = task.lane;
        warm.lease = {now() + task.lifetime, task.owner};
        TRY(ledger.save(warm));
        TRY(ledger.erase(entry.name));
        if (auto pool = ledger.pool()) {
          pool->deadline = now() + task.lifetime + pool->idle_time;
          (void)ledger.save(*pool);
        }
        return Acquired{warm, true};
      }
      if (turn.step == Turn::Step::kBoot) entry.state = State::kBooting;
      entry.lease.deadline = boot_deadline(settings_);
      TRY(ledger.save(entry));
    }
    if (turn.step == Turn::Step::kBoot) return Acquired{entry};
    if (turn.step == Turn::Step::kEvict) {
      TRY(close_if(turn.other, is_spare));
    } else if (!std::exchange(said, true)) {
      notify_({concat("waiting for a turn: at most ", count_of(settings_.most_vms, "VM"),
                      " may run at once (see `lane vm list`; LANEKEEP_VM_MAX sets this)")});
    }
    TRY(reap());
  }
}

Result<> Fleet::boot_as(Entry& entry, const Blueprint& blueprint, State state, const Task& task) const {
  const auto booted = [&]() -> Result<> {
    TRY(boot(entry, blueprint, install_, settings_.boot_time, task.owner, notify_));
    // This only saves time later, so a failure is left for the lane to meet and to report.
    if (state == State::kWarm) {
      (void)capture(ssh_program(entry, GuestUser::kAgent, {image::kRootHelper, "rehearse"}),
                    {.timeout = settings_.boot_time});
    }
    TRY(check_still_wanted(task.owner));
    auto ledger = TRY(Ledger::open(state_folder_));
    if (TRY(ledger.find(entry.name)).state != entry.state) return fail("the VM was closed while it booted");
    entry.state = state;
    entry.lease = {now() + task.lifetime, task.owner};
    return ledger.save(entry);
  }();
  if (booted) return {};
  if (const int code = booted.error().code; code != EINTR && code != ECANCELED) keep_logs_of(entry);
  // By the entry in hand: the ledger's may be gone, or damaged.
  (void)destroy(entry, notify_);
  return abandon(entry.name, booted.error());
}

// They are about to go with the VM's folder, and a rare failure may not come again.
void Fleet::keep_logs_of(const Entry& entry) const {
  const auto logs = logs_of(entry.layout);
  const auto path = state_folder_ + "/failed-boot.log";
  if (logs.empty() || !write_file_atomic(path, logs)) return;
  notify_({"the logs of the failed boot are in " + path, Tone::kQuiet});
}

tl::unexpected<Error> Fleet::abandon(const std::string& name, Error original) const {
  if (const auto closed = close_if(name, always); !closed) {
    notify_({closed.error().message, Tone::kWarning});
  }
  return tl::unexpected(std::move(original));
}

Result<bool> Fleet::close_if(const std::string& name,
                             const std::function<bool(const Entry&)>& condition) const {
  if (!Ledger::exists(state_folder_)) return false;
  Entry entry;
  {
    auto ledger = TRY(Ledger::open(state_folder_));
    auto found = ledger.find(name);
    if (!found && found.error().code == ENOENT) return false;
    entry = TRY(std::move(found));
    if (!condition(entry)) return false;
    // Should this process be killed from here on, the next reap finishes the work. A full disk may keep
    // that from being written, and is the more reason to go on.
    entry.state = State::kClosing;
    entry.lease.owner = self_;
    (void)ledger.save(entry);
  }
  TRY(destroy(entry, notify_));
  TRY(TRY(Ledger::open(state_folder_)).erase(name));
  return true;
}

Result<bool> Fleet::close(const std::string& name) const {
  const bool closed = TRY(close_if(name, always));
  if (closed) refill_later();
  return closed;
}

Result<> Fleet::add_owner(const std::string& name, pid_t other) const {
  auto ledger = TRY(Ledger::open(state_folder_));
  auto entry = TRY(ledger.find(name));
  entry.lease.owner += '+' + TRY(token_of(other));
  return ledger.save(entry);
}

Result<> Fleet::keep(const std::string& name, std::chrono::milliseconds lifetime) const {
  auto ledger = TRY(Ledger::open(state_folder_));
  auto entry = TRY(ledger.find(name));
  if ((entry.state != State::kRunning && entry.state != State::kKept) || !why_stopped(entry).empty())
    return fail("the VM has stopped");
  entry.state = State::kKept;
  entry.lease = {now() + lifetime, ""};
  return ledger.save(entry);
}

Result<Entries> Fleet::list() const {
  if (!Ledger::exists(state_folder_)) return Entries{};
  return TRY(Ledger::open(state_folder_)).entries();
}

Result<Entry> Fleet::find_running(const std::string& name) const {
  if (!Ledger::exists(state_folder_))
    return fail("there is no VM '", name, "'; make one with `lane vm create`");
  auto entry = TRY(TRY(Ledger::open(state_folder_)).find(name));
  if (entry.state != State::kRunning && entry.state != State::kKept) {
    return fail("the VM ", name, " is ", to_text(entry.state),
                ", and takes no commands; use `lane vm create`");
  }
  if (const auto reason = why_stopped(entry); !reason.empty()) {
    return fail("the VM ", name, " has stopped: ", reason, "; `lane reap` removes it");
  }
  return entry;
}

Result<Reaped> Fleet::reap() const {
  auto entries = TRY(list());
  Reaped reaped{.problems = std::move(entries.damaged)};
  for (const auto& entry : entries.sound) {
    const auto reason = reason_to_reap(entry);
    if (reason.empty()) continue;
    // Asked again under the lock, since a task may have taken the VM meanwhile.
    const auto closed =
        close_if(entry.name, [](const Entry& fresh) { return !reason_to_reap(fresh).empty(); });
    if (!closed) reaped.problems.push_back(closed.error().message);
    if (closed.value_or(false)) reaped.removed.emplace_back(entry.name, reason);
  }
  return reaped;
}

void Fleet::reap_aloud() const {
  const auto reaped = reap();
  if (!reaped) return notify_({reaped.error().message, Tone::kWarning});
  for (const auto& [name, reason] : reaped->removed) {
    notify_({concat("removed the VM ", name, ": ", reason), Tone::kQuiet});
  }
  for (const auto& problem : reaped->problems) notify_({problem, Tone::kWarning});
}

}  // namespace lanekeep::vm
