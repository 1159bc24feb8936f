#include "guard/engine.hpp"

#include <algorithm>
#include <array>

namespace lanekeep::guard {
namespace {

struct Relaxation {
  std::string_view row;
  wire::Status at_best;
  std::string_view what;
};

// Whoever holds the socket can do all that the engine can, so these are the command's too.
constexpr std::array kRelaxations{
    Relaxation{"files", wire::Status::kEnforced,
               "/run is scratch, the engine writes /lane/engine, all of /sys is shown, and "
               "the work tree and HOME are not nosuid"},
    Relaxation{"git", wire::Status::kEnforced,
               "a .git that is not pinned can be moved aside, in this VM alone"},
    Relaxation{"hidden", wire::Status::kPartial, "a hidden path in a writable folder can be renamed"},
    Relaxation{"network", wire::Status::kEnforced,
               "the lane may add bridges to it, and they reach the broker's proxy"},
    Relaxation{"syscalls", wire::Status::kPartial, "the engine may mount, and make namespaces"},
    Relaxation{"privileges", wire::Status::kPartial,
               "the engine is root in a child user namespace, and setuid works there"},
    Relaxation{"landlock", wire::Status::kPartial, "the engine has the mounts alone, and no Landlock rule"},
};

}  // namespace

void show_engine(View& view, const Engine& engine) {
  constexpr std::string_view kWhy = "for the container engine";
  view.put("/run", {.kind = Kind::kScratch, .why = kWhy, .sockets = true});
  view.put("/var/run", {.kind = Kind::kLink, .source = "/run", .why = kWhy, .folder = false});
  view.put(kEngineFolder, {.kind = Kind::kEngineData, .source = engine.data, .why = kWhy});
  // The kernel lets a container mount a sysfs only where a whole one is seen already.
  view.put("/sys", {.kind = Kind::kDeviceFacts, .why = kWhy});
  view.erase("/sys/devices/system");
  view.erase("/sys/kernel/mm");
}

void report_engine(wire::Contract& contract, const Engine& engine) {
  for (const auto& [name, at_best, what] : kRelaxations) {
    const auto row = std::ranges::find(contract, name, &wire::Protection::name);
    if (row == contract.end()) continue;
    row->status = std::max(row->status, at_best);
    row->detail += concat("; for containers, ", what);
  }
  contract.push_back(
      {"containers", wire::Status::kEnforced, engine.name + ", child user namespace",
       concat("the lane's own mounts and network; root is the lane's user, with ", engine.ids.count,
              " more ids; every capability over its own namespaces and the lane's network, "
              "and none over the lane's mounts or the machine")});
  contract.push_back({"container_limits", wire::Status::kEnforced, "cgroup v2, PID namespace",
                      "containers count towards the lane's limits, and end with the command; images and "
                      "volumes are on the VM's disk, and go with it"});
}

}  // namespace lanekeep::guard
