#include "lane/workspace/copy/remote_copy.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/units.hpp"
#include "lane/workspace/carry.hpp"
#include "lane/workspace/copy/copy.hpp"
#include "lane/workspace/copy/stores.hpp"
#include "lane/workspace/copy/watcher.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/stored_result.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::workspace {
namespace {

// HOME holds package caches, which may well be larger than any result.
constexpr transfer::ResultLimits kHomeLimits{.bytes = std::uint64_t{4} << 30, .entries = 1'000'000};

Result<machine::Disk*> disk_of(const Session& session) {
  auto* disk = session.machine.disk();
  if (disk == nullptr) return fail("the machine ", session.machine.name(), " has no disk to hold a copy");
  return disk;
}

// What `ask` brings from the machine's disk, with its content in `scratch`.
Result<Changes> ask_for_changes(const Session& session, decltype(&machine::Disk::peek) ask,
                                const std::string& scratch) {
  auto* disk = TRY(disk_of(session));
  evidence::Overlay overlay;
  TRY((disk->*ask)([&](int fd) -> Result<> {
    overlay = TRY(transfer::read_result(fd, registry::LaneFolder(scratch).result(), session.baseline,
                                        session.boundary, {.bytes = disk->largest_result()}));
    return {};
  }));
  return Changes{TRY(session.baseline.compare(overlay)), overlay.root};
}

class RemoteCopy final : public Copy {
 public:
  explicit RemoteCopy(const registry::Lane& lane) : Copy(lane) {}

  [[nodiscard]] std::string where() const override {
    return lane_.place == registry::Place::kVm ? "in a VM" : "in a container";
  }

  Result<> prepare(Session& session) override {
    carried_ = TRY(paths_to_carry(session.origin, session.carry, session.baseline));
    if (session.keeps_baseline) return {};
    return store_objects(session.baseline, lane_.files().baseline(), lane_.files().earlier_baseline());
  }

  Result<> deliver(Session& session) override {
    const transfer::Extras extras{.carried_from = session.origin,
                                  .carried = carried_,
                                  .earlier_result = path_exists(result()) ? result() : "",
                                  .home = lane_.files().home(),
                                  .private_git = session.private_git};
    return TRY(disk_of(session))
        ->put(session.shown_at.empty() ? lane_.worktree : session.shown_at, [&](int fd) -> Result<> {
          const auto scratch = TRY(lane_.files().scratch("bundle"));
          return transfer::write_bundle(session.baseline, session.boundary, scratch.path(), fd, extras);
        });
  }

  Result<evidence::Findings> settle(Session& session) override {
    const auto scratch = TRY(lane_.files().scratch("setup"));
    auto findings = TRY(ask_for_changes(session, &machine::Disk::settle, scratch.path())).findings;
    if (!path_exists(result())) return findings;
    const auto earlier = TRY(transfer::paths_of(TRY(transfer::load_result(result()))));
    std::erase_if(findings.changes,
                  [&](const evidence::Change& change) { return earlier.contains(change.path); });
    return findings;
  }

  Result<> watch(Session& session, const Warn& warn) override {
    auto* disk = TRY(disk_of(session));
    const auto look = [&]() -> Result<> {
      const auto scratch = TRY(lane_.files().scratch("look"));
      TRY(changes_during(session, scratch.path()));
      return {};
    };
    const auto rescue = [&] {
      (void)changes(session);
      (void)session.machine.destroy();
    };
    is_watched_ = true;
    return disk->share_with(watcher_.emplace(TRY(Watcher::start(lane_.files(), {look, rescue, warn}))).pid());
  }

  [[nodiscard]] Result<Changes> changes_so_far() const override {
    return fail(lane_.name, " is running ", where(),
                ", and its changes come back when it ends; wait for it, or run `lane stop ", lane_.name, '`');
  }

  [[nodiscard]] Result<Changes> changes_during(Session& session, const std::string& scratch) const override {
    const auto lock = TRY(lock_result());
    auto changes = TRY(ask_for_changes(session, &machine::Disk::peek, scratch));
    // What a setup changes is not the lane's.
    if (is_watched_) TRY(transfer::copy_over(registry::LaneFolder(scratch).result(), result()));
    return changes;
  }

  [[nodiscard]] Result<Changes> changes_at_rest(Session& session) const override {
    const auto overlay = TRY(transfer::load_result(result()));
    return Changes{TRY(session.baseline.compare(overlay)), overlay.root};
  }

  // Makes a new result, which takes the old one's place in one step.
  Result<Changes> rewrite(Session& session, transfer::Replacements files) override {
    const auto overlay = TRY(transfer::load_result(result()));
    const auto draft = TRY(TempFolder::make(result() + ".draft-"));
    TRY(make_folders(draft.path() + "/files"));
    const auto from = TRY(transfer::Tree::open(overlay.root)),
               to = TRY(transfer::Tree::open(draft.path() + "/files"));
    auto staying = TRY(transfer::paths_of(overlay));
    auto deleted = overlay.deleted;
    for (const auto& file : files.paths) {
      staying.erase(file.path);
      std::erase(deleted, file.path);
      if (file.mode == 0 && TRY(session.baseline.original(file.path))) deleted.push_back(file.path);
      if (file.mode == 0) continue;
      TRY(files.write_content(file.path, TRY(to.create_file(file.path, 0600 | (file.mode & S_IXUSR))).get()));
      if (!S_ISLNK(file.mode)) continue;
      const auto target = TRY(read_file(to.full(file.path)));
      TRY(remove_tree(to.full(file.path)));
      TRY(to.create_link(file.path, target));
    }
    std::set<std::string> made;
    for (const auto& path : staying) {
      if (const auto status = TRY(from.examine(path)); status && !S_ISDIR(status->st_mode))
        TRY(transfer::duplicate(from, path, to, path, made));
    }
    TRY(transfer::write_result_index(draft.path(), deleted, TRY(withheld())));
    TRY(transfer::swap_in(draft.path(), result()));
    return changes_at_rest(session);
  }

  Result<Changes> changes(Session& session) override {
    auto* disk = TRY(disk_of(session));
    auto fetched = fetch(session, *disk);
    if (fetched) return fetched;
    auto& error = fetched.error();
    const auto kept = disk->keep_for_rescue();
    if (error.code == EINTR && watcher_ && !kept.empty()) {
      watcher_->hand_over();
      return fail("interrupted, so its work is fetched in the background; `lane resume ", lane_.name,
                  " -- true` judges it");
    }
    struct stat stored {};
    if (error.code != EPIPE || ::stat((result() + "/index").c_str(), &stored) != 0) {
      error.message +=
          error.code == EPIPE && kept.empty() ? "; it had no checkpoint yet, so its work is lost" : kept;
      return fetched;
    }
    auto last_seen = TRY(changes_at_rest(session));
    last_seen.fault =
        concat(error.message, "; this is its work at the last checkpoint, ",
               format_duration(std::chrono::seconds(std::time(nullptr) - stored.st_mtime)), " ago", kept);
    return last_seen;
  }

  [[nodiscard]] Result<std::string> open() const override {
    return fail(lane_.name, " has its files ", where(), ", and no folder here; `lane diff ", lane_.name,
                "` shows its changes");
  }

  [[nodiscard]] std::string_view kept_part() const override { return "result"; }

 private:
  // This process and the watcher both replace the result, and the later look must come last.
  [[nodiscard]] Result<UniqueFd> lock_result() const {
    auto file = TRY(open_file(lane_.files().result_lock(), O_WRONLY | O_CREAT));
    while (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return fail_errno("cannot lock ", lane_.files().result_lock());
      TRY(interruption::check());
      if (watcher_) watcher_->cut_look_short();
      ::poll(nullptr, 0, 20);
    }
    return file;
  }

  // HOME follows the result in one stream, so it costs no round trip of its own.
  Result<Changes> fetch(const Session& session, machine::Disk& disk) {
    final_lock_ = TRY(lock_result());
    std::optional<evidence::Overlay> overlay;
    Result<> home;
    const auto exchanged = disk.get([&](int fd) -> Result<> {
      overlay = TRY(transfer::read_result(
          fd, result(), session.baseline, session.boundary, {.bytes = disk.largest_result()},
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
  bool is_watched_ = false;
  UniqueFd final_lock_;  // The result stays as it was judged.
  std::optional<Watcher> watcher_;
};

}  // namespace

std::unique_ptr<Workspace> remote_copy_for(const registry::Lane& lane) {
  return std::make_unique<RemoteCopy>(lane);
}

}  // namespace lanekeep::workspace
