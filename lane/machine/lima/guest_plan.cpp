#include "lane/machine/lima/guest_plan.hpp"

#include <algorithm>
#include <array>

#include "common/sys/path.hpp"
#include "lane/machine/remote_plan.hpp"
#include "vmctl/guest.hpp"

namespace lanekeep::vm {
namespace {

constexpr const char* kFallbackWorktree = "/work/tree";

// The guest's own: a work tree in one of these would be part of its system, or lie on no disk.
constexpr std::array kGuestSystem{"/bin",   "/boot",
                                  "/dev",   "/etc",
                                  "/lane",  "/lib",
                                  "/lib64", "/mnt/lima-cidata",
                                  "/proc",  "/run",
                                  "/sbin",  "/sys",
                                  "/usr",   "/var/lib/lanekeep"};

}  // namespace

Result<> check_fits_a_vm(const wire::Plan& plan) {
  for (const auto* paths : {&plan.boundary.read, &plan.boundary.write}) {
    if (paths->empty()) continue;
    return fail("a VM is shown no path of the host's, so it cannot ",
                paths == &plan.boundary.read ? "read " : "write ", paths->front(),
                "; put it in the image with `lane image build --add`, or run without --vm");
  }
  return {};
}

Strings guest_places_for(const std::string& worktree) {
  const bool taken = std::ranges::any_of(kGuestSystem, [&](const char* system) {
    return is_within(worktree, system) || is_within(system, worktree);
  });
  if (taken) return {kFallbackWorktree};
  return {worktree, kFallbackWorktree};
}

wire::Plan plan_for_guest(wire::Plan plan, const std::string& worktree,
                          std::chrono::milliseconds usual_time) {
  machine::fit_for_another_machine(plan, worktree, guest_environment(GuestUser::kAgent, plan.environment));
  plan.private_root = kGuestPrivateRoot;
  plan.unseen = {kGuestTransferState};
  if (plan.boundary.limits.time.count() == 0) plan.boundary.limits.time = usual_time;
  return plan;
}

void fit_to_image(wire::Plan& plan, const Entry& entry) {
  if (!entry.interior) return;
  const auto usual = guest_environment(GuestUser::kAgent, {});
  for (const auto& [name, value] : entry.interior->environment) {
    if (variable(plan.environment, name) == variable(usual, name)) plan.environment[name] = value;
  }
  std::ranges::copy(entry.interior->folders, std::back_inserter(plan.boundary.read));
}

}  // namespace lanekeep::vm
