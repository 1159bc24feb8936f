#include "lane/machine/lima/lima.hpp"
#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "lane/machine/lima/guest_plan.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "vmctl/fleet.hpp"
#include "vmctl/git_pin.hpp"
#include "vmctl/guest.hpp"
#include "vmctl/post_mortem.hpp"
#include "vmctl/qemu/process.hpp"
#include "vmctl/teardown.hpp"

namespace lanekeep::vm {
namespace {

// The VM outlives the command's time limit by this much, for the copies in and out.
constexpr std::chrono::minutes kTimeForTransfer{15};
constexpr std::chrono::minutes kTimeToFetch{60};

// HOME holds package caches, which may well be larger than any result.
constexpr transfer::ResultLimits kHomeLimits{.bytes = std::uint64_t{4} << 30, .entries = 1'000'000};

std::string guest_home() { return concat(kGuestPrivateRoot, "/home"); }

class LimaSite final : public provider::Site {
 public:
  LimaSite(Fleet fleet, Acquired vm, image::Image image, const evidence::Baseline& baseline, Strings hidden,
           std::string lane_folder)
      : fleet_(std::move(fleet)),
        vm_(std::move(vm)),
        image_(std::move(image)),
        baseline_(baseline),
        hidden_(std::move(hidden)),
        lane_folder_(std::move(lane_folder)) {}

  ~LimaSite() override {
    if (const auto closed = close(); !closed) console::say(closed.error().message, console::Tone::kWarning);
  }

  Result<> copy_in(const std::string& host_tree, const provider::Carried& carried) {
    const transfer::Extras extras{.carried_from = carried.from,
                                  .carried = carried.paths,
                                  .earlier_result = path_exists(result_folder()) ? result_folder() : "",
                                  .home = lane_folder_ + "/home"};
    Result<> copied;
    for (const auto& place : guest_places_for(host_tree)) {
      worktree_ = place;
      const auto scratch = TRY(TempFolder::make(lane_folder_ + "/bundle-"));
      copied = exchange(
          vm_.entry, GuestUser::kRoot,
          {image::kRootHelper, "unpack", place, kGuestTransferState, guest_home()},
          [&](int fd) { return transfer::write_bundle(baseline_, hidden_, scratch.path(), fd, extras); });
      if (copied || copied.error().code != EEXIST) break;
    }
    if (!copied && copied.error().code != EINTR)
      copied.error().message.insert(0, "cannot copy the work tree in: ");
    return copied;
  }

  Result<> pin_git() {
    git_pin_ = TRY(GitPin::hold(vm_.entry, worktree_));
    return {};
  }

  [[nodiscard]] wire::Plan adapt(wire::Plan plan) const override {
    plan = plan_for_guest(std::move(plan), worktree_, fleet_.settings().time);
    plan.containers = git_pin_.has_value();  // Never the one without the other.
    // The VM's lifetime is one time limit, so its commands share that: none may be running when it ends.
    const auto used =
        std::chrono::floor<std::chrono::minutes>(std::chrono::steady_clock::now() - ready_since_);
    auto& time = plan.boundary.limits.time;
    time = std::max<std::chrono::milliseconds>(time - used, std::chrono::milliseconds(1));
    return plan;
  }

  Result<Supervisor> start_supervisor() override {
    return vm::start_supervisor(vm_.entry, GuestUser::kAgent);
  }

  [[nodiscard]] Error explain(Error error) const override { return explained(vm_.entry, std::move(error)); }

  Result<evidence::Findings> settle() override {
    const auto scratch = TRY(TempFolder::make(lane_folder_ + "/setup-"));
    evidence::Overlay overlay;
    TRY(exchange(vm_.entry, GuestUser::kAgent, {kGuestProgram, "settle", worktree_, kGuestTransferState},
                 [&](int fd) -> Result<> {
                   overlay = TRY(transfer::read_result(fd, scratch.path() + "/result", baseline_, hidden_,
                                                       result_limits()));
                   return {};
                 }));
    auto findings = TRY(baseline_.compare(overlay));
    if (!path_exists(result_folder())) return findings;
    const auto earlier = TRY(transfer::paths_of(TRY(transfer::load_result(result_folder()))));
    std::erase_if(findings.changes,
                  [&](const evidence::Change& change) { return earlier.contains(change.path); });
    return findings;
  }

  Result<provider::Collected> collect() override {
    auto collected = copy_out();
    if (collected || !fleet_.keep(vm_.entry.name, kTimeToFetch)) return collected;
    released_ = true;
    const auto& name = vm_.entry.name;
    collected.error().message +=
        concat("; the work is still in the VM ", name, ", which is kept for ", format_duration(kTimeToFetch),
               ": fetch it with `lane vm copy-out --max-size 8GiB ", name, ' ', shell_quote(worktree_),
               " FOLDER`, then run `lane vm close ", name, '`');
    return collected;
  }

  Result<> close() override {
    if (std::exchange(released_, true)) return {};
    const auto closed = fleet_.close(vm_.entry.name);
    // With its entry damaged or removed, the VM is still ours to end.
    if (!closed.value_or(false)) TRY(destroy(vm_.entry));
    return closed.map([](bool) {});
  }

  [[nodiscard]] wire::Contract contract() const override {
    const auto& entry = vm_.entry;
    wire::Contract rows{
        {"machine", wire::Status::kEnforced,
         concat("Lima ", entry.lima_version,
                entry.emulated ? ", QEMU (emulated)" : concat(", QEMU with ", vm::host_hypervisor().name)),
         concat("own kernel, fresh disk, no host mount; ", vm::describe(entry.size))},
        {"seal", wire::Status::kEnforced, "QEMU's restricted network",
         "guest root could not reach a listener on the host's loopback"}};
    if (git_pin_) {
      rows.push_back({"git_pin", wire::Status::kEnforced, "immutable flag, set by guest root",
                      "no container can move the work tree's .git aside"});
    }
    return rows;
  }

  void describe(Json& manifest) const override {
    manifest["image"] = image::provenance(image_);
    auto& vm = manifest["vm"] = summary(vm_.entry);
    vm.erase("state");
    vm["warm"] = vm_.was_warm;
    vm["worktree"] = worktree_;
  }

 private:
  [[nodiscard]] std::string result_folder() const { return lane_folder_ + "/result"; }
  [[nodiscard]] transfer::ResultLimits result_limits() const { return {.bytes = fleet_.settings().copy_out}; }

  // HOME follows the result in one stream, so it costs no round trip of its own.
  Result<provider::Collected> copy_out() {
    std::optional<evidence::Overlay> overlay;
    Result<> home;
    const auto receive = [&](int fd) -> Result<> {
      overlay = TRY(transfer::read_result(
          fd, result_folder(), baseline_, hidden_, result_limits(),
          [&](tar::Reader& rest) { home = transfer::read_home(rest, lane_folder_ + "/home", kHomeLimits); }));
      return home;
    };
    const auto exchanged =
        exchange(vm_.entry, GuestUser::kAgent,
                 {kGuestProgram, "pack", worktree_, kGuestTransferState, guest_home()}, receive);
    if (!overlay) return tl::unexpected(exchanged.error());
    if (!home) {
      console::say(concat("the lane's HOME did not come back, so a resume starts from the one before: ",
                          exchanged.error().message),
                   console::Tone::kWarning);
    }
    return provider::Collected{TRY(baseline_.compare(*overlay)), overlay->root};
  }

  Fleet fleet_;
  Acquired vm_;
  image::Image image_;
  const evidence::Baseline& baseline_;
  Strings hidden_;
  std::string lane_folder_;
  std::string worktree_;
  std::optional<GitPin> git_pin_;
  std::chrono::steady_clock::time_point ready_since_ = std::chrono::steady_clock::now();
  bool released_ = false;  // Closed, or kept for the operator.
};

class LimaProvider final : public provider::Provider {
 public:
  LimaProvider(std::string image, image::Needs needs) : image_(std::move(image)), needs_(needs) {}

  [[nodiscard]] std::string_view name() const override { return "lima"; }

  Result<std::unique_ptr<provider::Site>> open(const wire::Plan& plan, const evidence::Baseline& baseline,
                                               const std::string& lane_folder,
                                               const provider::Carried& carried) override {
    TRY(check_fits_a_vm(plan));
    TRY(interruption::watch());
    const auto fleet = TRY(Fleet::open());
    const auto& limits = plan.boundary.limits;
    const auto blueprint = TRY(fleet.blueprint(image_, size_for(limits, fleet.settings()), needs_));
    const auto time = limits.time.count() != 0 ? limits.time : fleet.settings().time;
    auto acquired =
        TRY(fleet.acquire(blueprint, {plan.lane, time + kTimeForTransfer, TRY(token_of(::getpid()))}));
    remark_on(acquired.entry, blueprint.image);
    auto site = std::make_unique<LimaSite>(fleet, std::move(acquired), blueprint.image, baseline,
                                           plan.boundary.hide, lane_folder);
    TRY(site->copy_in(plan.worktree, carried));
    if (needs_.containers) TRY(site->pin_git());
    return site;
  }

 private:
  std::string image_;
  image::Needs needs_;
};

}  // namespace

Result<> check_ready(const wire::Plan& plan, const std::string& image, image::Needs needs) {
  TRY(check_fits_a_vm(plan));
  const auto fleet = TRY(Fleet::open());
  TRY(fleet.blueprint(image, size_for(plan.boundary.limits, fleet.settings()), needs));
  return {};
}

void reap_at_start() {
  const auto state = state_folder(current_environment());
  if (!state || !Ledger::exists(*state)) return;
  if (const auto fleet = Fleet::open()) fleet->reap_aloud();
}

}  // namespace lanekeep::vm

std::unique_ptr<lanekeep::provider::Provider> lanekeep::provider::make_lima_provider(std::string image,
                                                                                     image::Needs needs) {
  return std::make_unique<vm::LimaProvider>(std::move(image), needs);
}
