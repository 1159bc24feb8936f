#include "lane/machine/lima/lima.hpp"

#include <poll.h>

#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "image/builder/layer.hpp"
#include "lane/machine/lima/guest_plan.hpp"
#include "lane/machine/remote_plan.hpp"
#include "vmctl/fleet.hpp"
#include "vmctl/git_pin.hpp"
#include "vmctl/post_mortem.hpp"
#include "vmctl/qemu/process.hpp"
#include "vmctl/seal_check.hpp"
#include "vmctl/teardown.hpp"

namespace lanekeep::machine {
namespace {

using vm::GuestUser;

// The VM outlives the command's time limit by this much, for the copies in and out.
constexpr std::chrono::minutes kTimeForTransfer{15};
constexpr std::chrono::minutes kTimeToFetch{60};

std::string guest_home() { return concat(vm::kGuestPrivateRoot, "/home"); }

class OwnVm final : public Machine, Disk {
 public:
  OwnVm(vm::Fleet fleet, vm::Blueprint blueprint, bool containers, Notify notify)
      : fleet_(std::move(fleet)),
        blueprint_(std::move(blueprint)),
        containers_(containers),
        notify_(std::move(notify)) {}

  ~OwnVm() override {
    if (const auto closed = close(); !closed) notify_({closed.error().message, Tone::kWarning});
  }

  [[nodiscard]] std::string_view name() const override { return "lima"; }

  Result<> boot(const wire::Plan& plan, const registry::LaneFolder& /*folder*/) override {
    TRY(vm::check_fits_a_vm(plan));
    TRY(interruption::watch());
    private_git_ = plan.private_git;
    const auto limit = plan.boundary.limits.time;
    time_ = limit.count() != 0 ? limit : fleet_.settings().time;
    vm_ =
        TRY(fleet_.acquire(blueprint_, {plan.lane, time_ + kTimeForTransfer, TRY(vm::token_of(::getpid()))}));
    is_ours_ = true;
    ready_since_ = vm::now();
    vm::remark_on(vm_.entry, blueprint_.image, notify_);
    return {};
  }

  Result<Supervisor> exec(wire::Plan& plan) override {
    plan = vm::plan_for_guest(std::move(plan), worktree_, fleet_.settings().time);
    vm::fit_to_image(plan, vm_.entry);
    // Never without the pin, unless the git folder is the lane's own.
    plan.containers = containers_ && (git_pin_ || private_git_);
    plan.boundary.limits.time = time_left(plan.boundary.limits.time, time_, vm::now() - ready_since_);
    if (auto early = std::exchange(early_supervisor_, std::nullopt)) return std::move(*early);
    return vm::start_supervisor(vm_.entry, GuestUser::kAgent);
  }

  Result<> destroy() override { return close(); }

  [[nodiscard]] wire::Contract contract() const override {
    auto rows = vm::contract_of(vm_.entry);
    if (git_pin_) {
      rows.push_back({"git_pin", wire::Status::kEnforced, "immutable flag, set by guest root",
                      "no container can move the work tree's .git aside"});
    }
    return rows;
  }

  [[nodiscard]] Error explain(Error error) const override {
    return vm::explained(vm_.entry, std::move(error));
  }

  void describe(Json& manifest) const override {
    manifest["image"] = image::provenance(blueprint_.image);
    auto& facts = manifest["vm"] = vm::summary(vm_.entry);
    facts.erase("state");
    facts["warm"] = vm_.was_warm;
    facts["worktree"] = worktree_;
  }

  Disk* disk() override { return this; }

 private:
  Result<> put(const std::string& worktree, const Stream& write) override {
    // A session takes long to open, so each is opened while the step before it runs.
    early_supervisor_ = TRY(vm::start_supervisor(vm_.entry, GuestUser::kAgent));
    Result<> copied;
    for (const auto& place : vm::guest_places_for(worktree)) {
      worktree_ = place;
      // An OCI image needs mounts as well. Without one, a single static program is much quicker.
      auto command =
          vm_.entry.interior ? Strings{image::kRootHelper, "unpack"} : Strings{vm::kGuestProgram, "claim"};
      command.insert(command.end(), {place, vm::kGuestTransferState, guest_home()});
      copied = vm::exchange(vm_.entry, GuestUser::kRoot, command, write);
      if (copied || copied.error().code != EEXIST) break;
    }
    if (!copied && copied.error().code != EINTR)
      copied.error().message.insert(0, "cannot copy the work tree in: ");
    TRY(std::move(copied));
    if (containers_ && !private_git_) git_pin_ = TRY(vm::GitPin::hold(vm_.entry, worktree_));
    early_packer_ = TRY(start_client(vm::ssh_program(vm_.entry, GuestUser::kAgent, packing("pack-later"))));
    return {};
  }

  [[nodiscard]] Strings packing(const char* manner) const {
    return {vm::kGuestProgram, manner, worktree_, vm::kGuestTransferState, guest_home()};
  }

  Result<> settle(const Stream& read) override {
    return vm::exchange(vm_.entry, GuestUser::kAgent,
                        {vm::kGuestProgram, "settle", worktree_, vm::kGuestTransferState}, read);
  }

  Result<> peek(const Stream& read) override {
    return vm::exchange(vm_.entry, GuestUser::kAgent,
                        {vm::kGuestProgram, "pack", worktree_, vm::kGuestTransferState}, read);
  }

  Result<> get(const Stream& read) override {
    auto early = std::exchange(early_packer_, std::nullopt);
    // It says nothing until it is asked, unless it has ended: the guest may have run out of memory meanwhile.
    pollfd ended{early ? early->socket.get() : -1, POLLIN};
    if (early && ::poll(&ended, 1, 0) == 0 && write_all(early->socket.get(), "\n"))
      return vm::exchange(vm_.entry, std::move(*early), read);
    return vm::exchange(vm_.entry, GuestUser::kAgent, packing("pack"), read);
  }

  [[nodiscard]] std::uint64_t largest_result() const override { return fleet_.settings().copy_out; }

  Result<> share_with(pid_t rescuer) override { return fleet_.add_owner(vm_.entry.name, rescuer); }

  std::string keep_for_rescue() override {
    const auto& kept = vm_.entry.name;
    if (!fleet_.keep(kept, kTimeToFetch)) return {};
    is_ours_ = false;
    return concat("; the work is still in the VM ", kept, ", which is kept for ",
                  format_duration(kTimeToFetch), ": fetch it with `lane vm copy-out --max-size 8GiB ", kept,
                  ' ', shell_quote(worktree_), " FOLDER`, then run `lane vm close ", kept, '`');
  }

  Result<> close() {
    if (!std::exchange(is_ours_, false)) return {};
    const auto closed = fleet_.close(vm_.entry.name);
    // With its entry damaged or removed, the VM is still ours to end.
    if (!closed.value_or(false)) TRY(vm::destroy(vm_.entry, notify_));
    return closed.map([](bool) {});
  }

  vm::Fleet fleet_;
  vm::Blueprint blueprint_;
  bool containers_;
  bool private_git_ = false;
  Notify notify_;
  vm::Acquired vm_;
  bool is_ours_ = false;  // Booted, and neither closed nor kept for the operator.
  std::string worktree_;
  std::optional<Supervisor> early_supervisor_;
  std::optional<StartedClient> early_packer_;
  std::optional<vm::GitPin> git_pin_;
  std::chrono::milliseconds time_{0};
  vm::Moment ready_since_;
};

class RunningVm final : public Machine {
 public:
  RunningVm(vm::Entry entry, GuestUser user) : entry_(std::move(entry)), user_(user) {}

  [[nodiscard]] std::string_view name() const override { return "lima"; }
  Result<> boot(const wire::Plan& /*plan*/, const registry::LaneFolder& /*folder*/) override { return {}; }

  Result<Supervisor> exec(wire::Plan& plan) override {
    if (user_ == GuestUser::kAgent) vm::fit_to_image(plan, entry_);
    if (plan.containers) git_pin_ = TRY(vm::GitPin::hold(entry_, plan.worktree));
    return vm::start_supervisor(entry_, user_);
  }

  Result<> destroy() override {
    auto pin = std::exchange(git_pin_, std::nullopt);
    return pin ? pin->release() : Result<>();
  }

  [[nodiscard]] Error explain(Error error) const override { return vm::explained(entry_, std::move(error)); }

 private:
  vm::Entry entry_;
  GuestUser user_;
  std::optional<vm::GitPin> git_pin_;
};

}  // namespace

Result<std::unique_ptr<Machine>> new_vm(const std::string& image, const Needs& needs, const Notify& notify) {
  TRY(vm::check_fits_a_vm({.boundary = needs.boundary}));
  auto fleet = TRY(vm::Fleet::open(notify));
  auto blueprint = TRY(fleet.blueprint(image, vm::size_for(needs.boundary.limits, fleet.settings()),
                                       {.containers = needs.containers}));
  return std::make_unique<OwnVm>(std::move(fleet), std::move(blueprint), needs.containers, notify);
}

Result<std::unique_ptr<Machine>> running_vm(const std::string& name, vm::GuestUser user,
                                            const Notify& notify) {
  return std::make_unique<RunningVm>(TRY(TRY(vm::Fleet::open(notify)).find_running(name)), user);
}

void reap_vms(const Notify& notify) {
  const auto state = state_folder(current_environment());
  if (!state || !vm::Ledger::exists(*state)) return;
  if (const auto fleet = vm::Fleet::open(notify)) fleet->reap_aloud();
}

}  // namespace lanekeep::machine
