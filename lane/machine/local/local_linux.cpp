#include <array>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guard/explain.hpp"
#include "guard/standalone.hpp"
#include "lane/machine/local/local.hpp"

namespace lanekeep::machine {
namespace {

// In the order of guard::Use.
constexpr std::array<std::string_view, 5> kUseMeanings{
    "a lane can read and change it", "a lane can read it, but not change it",
    "a lane has its own, and never sees the host's", "a lane finds it empty or closed, and cannot change it",
    "a lane cannot see it"};

class ThisMachine final : public Machine {
 public:
  [[nodiscard]] std::string_view name() const override { return "local"; }

  Result<> boot(const wire::Plan& /*plan*/, const registry::LaneFolder& folder) override {
    folder_ = folder;
    return {};
  }

  Result<Supervisor> exec(wire::Plan& plan) override {
    plan.private_root = folder_.root();
    plan.hand_over_listeners = true;
    plan.leftovers = {folder_.control_socket(), folder_.control_key()};
    auto [ours, theirs] = TRY(make_socket_pair());
    // Its environment is empty because the lane's first process is a fork of it.
    auto process =
        TRY(spawn({.argv = {TRY(this_install()).libexec("lane-guest"), "supervise"},
                   .environment = Environment{},
                   .streams = {theirs.get(), theirs.get(), plan.hand_over_terminal ? -1 : STDERR_FILENO},
                   .new_session = true,
                   .dies_with_parent = true}));
    return Supervisor{std::move(ours), std::move(process)};
  }

  // A supervisor that was killed has left its folder.
  Result<> destroy() override {
    for (const auto& path : folder_.temporaries()) {
      if (name_of(path).starts_with("live-")) TRY(remove_tree(path));
    }
    return {};
  }

 private:
  registry::LaneFolder folder_;
};

}  // namespace

bool has_guard() { return true; }

Result<std::unique_ptr<Machine>> this_machine() { return std::make_unique<ThisMachine>(); }

Result<PathAccess> explain_local_path(const wire::Boundary& boundary, const std::string& path) {
  const auto request = TRY(guard::request_from_here(boundary, {}));
  const auto asked = path_join(request.folder, path);
  const auto ruling = TRY(guard::explain_path(request, asked));
  return PathAccess{.asked = asked,
                    .resolved = ruling.path,
                    .access = guard::to_text(ruling.use),
                    .meaning = kUseMeanings.at(static_cast<std::size_t>(ruling.use)),
                    .rule = ruling.rule,
                    .why = ruling.why};
}

}  // namespace lanekeep::machine
