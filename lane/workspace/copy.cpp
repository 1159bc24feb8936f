#include "lane/workspace/copy.hpp"

#include "common/sys/file.hpp"
#include "lane/workspace/carry.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/undo.hpp"

namespace lanekeep::workspace {
namespace {

// HOME holds package caches, which may well be larger than any result.
constexpr transfer::ResultLimits kHomeLimits{.bytes = std::uint64_t{4} << 30, .entries = 1'000'000};

Result<machine::Disk*> disk_of(const Session& session) {
  auto* disk = session.machine.disk();
  if (disk == nullptr) return fail("the machine ", session.machine.name(), " has no disk to hold a copy");
  return disk;
}

std::set<std::string> paths_in(const transfer::EndState& part) {
  std::set<std::string> paths;
  for (const auto& left : part.paths) paths.insert(left.path);
  return paths;
}

class Copy final : public Workspace {
 public:
  explicit Copy(const registry::Lane& lane) : Workspace(lane) {}

  [[nodiscard]] std::string where() const override { return "in a VM"; }

  Result<> prepare(Session& session) override {
    carried_ = TRY(paths_to_carry(session.origin, session.carry, session.baseline));
    return {};
  }

  Result<> deliver(Session& session) override {
    const transfer::Extras extras{.carried_from = session.origin,
                                  .carried = carried_,
                                  .earlier_result = path_exists(result()) ? result() : "",
                                  .home = lane_.files().home()};
    return TRY(disk_of(session))
        ->put(session.shown_at.empty() ? lane_.worktree : session.shown_at, [&](int fd) -> Result<> {
          const auto scratch = TRY(lane_.files().scratch("bundle"));
          return transfer::write_bundle(session.baseline, session.boundary.hide, scratch.path(), fd, extras);
        });
  }

  Result<evidence::Findings> settle(Session& session) override {
    auto* disk = TRY(disk_of(session));
    const auto scratch = TRY(lane_.files().scratch("setup"));
    evidence::Overlay overlay;
    TRY(disk->settle([&](int fd) -> Result<> {
      overlay = TRY(transfer::read_result(fd, registry::LaneFolder(scratch.path()).result(), session.baseline,
                                          session.boundary.hide, {.bytes = disk->largest_result()}));
      return {};
    }));
    auto findings = TRY(session.baseline.compare(overlay));
    if (!path_exists(result())) return findings;
    const auto earlier = TRY(transfer::paths_of(TRY(transfer::load_result(result()))));
    std::erase_if(findings.changes,
                  [&](const evidence::Change& change) { return earlier.contains(change.path); });
    return findings;
  }

  [[nodiscard]] Result<Changes> changes_so_far() const override {
    return fail(
        lane_.name,
        " is running in a VM, and its changes come back when it ends; wait for it, or run `lane stop ",
        lane_.name, '`');
  }

  Result<Changes> changes(Session& session) override {
    auto* disk = TRY(disk_of(session));
    auto fetched = fetch(session, *disk);
    if (!fetched) fetched.error().message += disk->keep_for_rescue();
    return fetched;
  }

  [[nodiscard]] Result<std::string> content_root() const override {
    return TRY(transfer::load_result(result())).root;
  }

  [[nodiscard]] Result<Strings> withheld() const override {
    return path_exists(result()) ? transfer::withheld_paths(result()) : Strings{};
  }

  [[nodiscard]] bool is_in_worktree() const override { return lane_.state == registry::State::kCompleted; }
  [[nodiscard]] Result<> check_can_land() const override { return {}; }

  Result<> land(const std::string& journal, Landed& landed) override {
    const auto baseline = TRY(evidence::Baseline::load(lane_.files().baseline()));
    const auto overlay = TRY(transfer::load_result(result()));
    landed.changes = TRY(baseline.compare(overlay)).changes;
    landed.conflicts = TRY(transfer::conflicts(baseline, overlay, landed.changes));
    if (!landed.conflicts.empty()) {
      return fail("nothing was applied: lane ", lane_.name, " conflicts with newer work at ",
                  transfer::some_of(landed.conflicts),
                  "; set that work aside, or merge by hand from `lane diff ", lane_.name, '`');
    }
    auto written = transfer::apply(baseline, overlay, landed.changes, journal);
    if (!written) written.error().message.insert(0, "nothing was applied: ");
    return written;
  }

  [[nodiscard]] Result<transfer::EndState> work() const override {
    const auto overlay = TRY(transfer::load_result(result()));
    const auto paths = TRY(transfer::paths_of(overlay));
    const auto baseline =
        TRY(evidence::Baseline::load_around(lane_.files().baseline(), {paths.begin(), paths.end()}));
    return transfer::EndState::in_result(TRY(baseline.compare(overlay)), overlay.root);
  }

  [[nodiscard]] Result<> keep_work(transfer::UndoStep& step, const transfer::EndState& part) const override {
    TRY(transfer::check_can_drop(result(), paths_in(part)));
    TRY(Workspace::keep_work(step, part));
    if (step.in_worktree) return {};
    const auto files = TRY(transfer::load_result(step.before().result())).root;
    const auto kept = TRY(transfer::Tree::open(files));
    for (const auto& left : part.paths) {
      const auto status = TRY(kept.examine(left.path));
      if (status && transfer::is_too_large_for_a_patch(status->st_size))
        step.only_copies.push_back(kept.full(left.path).substr(step.folder.size() + 1));
    }
    return {};
  }

  [[nodiscard]] Result<> forget(const transfer::EndState& part) const override {
    return transfer::drop_from_result(result(), paths_in(part));
  }

  [[nodiscard]] Result<bool> holds_only_copy(bool /*had_setup*/) const override {
    if (is_in_worktree() || !path_exists(result())) return false;
    const auto baseline = TRY(evidence::Baseline::load(lane_.files().baseline()));
    return !TRY(baseline.compare(TRY(transfer::load_result(result())))).changes.empty();
  }

  [[nodiscard]] std::string_view kept_part() const override { return "result"; }

 private:
  [[nodiscard]] std::string result() const { return lane_.files().result(); }
  [[nodiscard]] std::string work_in(const registry::LaneFolder& folder) const override {
    return folder.result();
  }

  // HOME follows the result in one stream, so it costs no round trip of its own.
  Result<Changes> fetch(const Session& session, machine::Disk& disk) const {
    std::optional<evidence::Overlay> overlay;
    Result<> home;
    const auto exchanged = disk.get([&](int fd) -> Result<> {
      overlay = TRY(transfer::read_result(
          fd, result(), session.baseline, session.boundary.hide, {.bytes = disk.largest_result()},
          [&](tar::Reader& rest) { home = transfer::read_home(rest, lane_.files().home(), kHomeLimits); }));
      return home;
    });
    if (!overlay) return tl::unexpected(exchanged.error());
    if (!home) {
      session.notify({"the lane's HOME did not come back, so a resume starts from the one before: " +
                          exchanged.error().message,
                      Tone::kWarning});
    }
    return Changes{TRY(session.baseline.compare(*overlay)), overlay->root};
  }

  Strings carried_;
};

}  // namespace

std::unique_ptr<Workspace> copy_for(const registry::Lane& lane) { return std::make_unique<Copy>(lane); }

}  // namespace lanekeep::workspace
