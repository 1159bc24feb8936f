#include <array>

#include "common/host/temporaries.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guard/explain.hpp"
#include "guard/standalone.hpp"
#include "lane/machine/local/local.hpp"

namespace lanekeep::provider {
namespace {

// In the order of guard::Use.
constexpr std::array<std::string_view, 5> kUseMeanings{
    "a lane can read and change it", "a lane can read it, but not change it",
    "a lane has its own, and never sees the host's", "a lane finds it empty or closed, and cannot change it",
    "a lane cannot see it"};

class LocalSite final : public Site {
 public:
  LocalSite(const evidence::Baseline& baseline, std::string lane_folder, wire::Effort effort)
      : baseline_(baseline), lane_folder_(std::move(lane_folder)), effort_(effort) {}

  [[nodiscard]] wire::Plan adapt(wire::Plan plan) const override {
    plan.private_root = lane_folder_;
    plan.hand_over_listeners = true;
    return plan;
  }

  Result<Supervisor> start_supervisor() override {
    auto [ours, theirs] = TRY(make_socket_pair());
    // Its environment is empty because the lane's first process is a fork of it.
    auto process = TRY(spawn({.argv = {TRY(this_install()).libexec("lane-guest"), "supervise"},
                              .environment = Environment{},
                              .streams = {theirs.get(), theirs.get(), STDERR_FILENO},
                              .new_session = true,
                              .dies_with_parent = true}));
    return Supervisor{std::move(ours), std::move(process)};
  }

  Result<evidence::Findings> settle() override { return compare(); }
  Result<Collected> collect() override { return Collected{TRY(compare()), baseline_.repository().worktree}; }
  // A supervisor that was killed has left its folder.
  Result<> close() override {
    for (const auto& path : temporaries_of(lane_folder_)) {
      if (name_of(path).starts_with("live-")) TRY(remove_tree(path));
    }
    return {};
  }
  [[nodiscard]] wire::Contract contract() const override { return {}; }
  void describe(nlohmann::ordered_json& /*manifest*/) const override {}

 private:
  // Only where the guard is sure to hold the git folder can a new work tree not be this lane's doing.
  [[nodiscard]] Result<evidence::Findings> compare() const {
    return baseline_.compare({.other_lanes = effort_ == wire::Effort::kAllOrNothing});
  }

  const evidence::Baseline& baseline_;
  std::string lane_folder_;
  wire::Effort effort_;
};

class LocalProvider final : public Provider {
 public:
  [[nodiscard]] std::string_view name() const override { return "local"; }

  Result<std::unique_ptr<Site>> open(const wire::Plan& plan, const evidence::Baseline& baseline,
                                     const std::string& lane_folder, const Carried& /*carried*/) override {
    return std::make_unique<LocalSite>(baseline, lane_folder, plan.boundary.effort);
  }
};

}  // namespace

bool has_guard() { return true; }

Result<std::unique_ptr<Provider>> make_local_provider() { return std::make_unique<LocalProvider>(); }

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

}  // namespace lanekeep::provider
