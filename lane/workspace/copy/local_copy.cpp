#include "lane/workspace/copy/local_copy.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "common/sys/debug.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/compare.hpp"
#include "evidence/tree/content.hpp"
#include "evidence/tree/stored.hpp"
#include "lane/workspace/copy/at_rest.hpp"
#include "lane/workspace/copy/copy.hpp"
#include "lane/workspace/copy/ignored_folders.hpp"
#include "lane/workspace/copy/mirror.hpp"
#include "lane/workspace/copy/stores.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/git_copy.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/stored_result.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::workspace {
namespace {

using transfer::EndState;
using transfer::HiddenPaths;
using transfer::Tree;

// The result shares no file with the copy, which may be written again. A file too large for any patch would
// take long to copy, and a lane can make one at no cost.
Result<> add_to_result(const Tree& tree, const Tree& files, const std::string& path,
                       const struct stat& status) {
  std::set<std::string> made;
  if (std::cmp_greater(status.st_size, evidence::kLargestRead))
    return transfer::duplicate(tree, path, files, path, made);
  if (S_ISLNK(status.st_mode)) return files.create_link(path, TRY(tree.link_target(path)));
  const auto file = TRY(files.create_file(path, (status.st_mode & S_IXUSR) != 0 ? 0700 : 0600));
  return transfer::copy_bytes(TRY(tree.open_to_read(path)).get(), file.get(), files.full(path));
}

// A file in the place of a folder would take the hidden files in that folder with it.
bool is_withheld(const HiddenPaths& hidden, const std::string& path) {
  const auto below = hidden.existing().lower_bound(path + '/');
  return hidden.covers(path) || (below != hidden.existing().end() && is_within(*below, path));
}

class LocalCopy final : public Copy {
 public:
  explicit LocalCopy(const registry::Lane& lane) : Copy(lane) {}

  [[nodiscard]] std::string where() const override { return "in a copy"; }

  Result<> prepare(Session& session) override {
    const auto& baseline = session.baseline;
    const auto& hidden = hidden_.emplace(HiddenPaths::of(baseline, session.boundary));
    TRY(remove_tree(copy().litter()));
    if (is_copy_of(baseline)) return unpark_files(lane_.files());

    const bool is_first = !path_exists(copy().root);
    if (is_first) take_spare(state_folder(), lane_.worktree, copy());
    if (!is_first) TRY(write_file(copy().renewed(), ""));
    for (const auto& path : {copy().parked(), settled().end_state()}) TRY(remove_tree(path));
    debug::log("step", "link git's objects");
    TRY(store_objects(baseline, lane_.files().baseline(), lane_.files().earlier_baseline()));
    debug::log("step", "copy the files and the git folders");
    // The one mostly waits for git, and the other for the disk.
    auto git_folders = std::async(std::launch::async | std::launch::deferred,
                                  [&] { return make_git_folders(session, hidden); });
    return mirror(baseline, lane_.files(), hidden,
                  is_first ? Leftovers::kRemoved : Leftovers::kIgnoredOnesStay, [&]() -> Result<> {
                    TRY(git_folders.get());
                    debug::log("step", "provide the ignored folders");
                    TRY(provide_ignored_folders(session, copy(), hidden));
                    return path_exists(result())
                               ? bring_in_line(TRY(transfer::paths_of(TRY(transfer::load_result(result())))))
                               : Result<>();
                  });
  }

  Result<> fit(wire::Plan& plan, const Session& session) const override {
    TRY(Copy::fit(plan, session));
    const auto& hidden = hidden_.value();  // `prepare` comes first.
    TRY(leave_its_own_in_sight(plan));
    plan.copy = {.tree = copy().tree(),
                 .layers = TRY(layers_for(session.baseline, copy(), hidden)),
                 .stores = evidence::stores_in(lane_.files().baseline())};
    for (const auto& scope : session.baseline.snapshot().scopes) {
      if (is_folder(git_folder_of(scope.root))) plan.copy.git_folders[scope.root] = git_folder_of(scope.root);
    }
    // The guard knows only the copy's, and a linked work tree has the real ones elsewhere.
    const auto& repository = session.baseline.repository();
    for (const auto& folder : {repository.git_folder, repository.common_folder}) {
      if (!is_within(folder, repository.worktree) && !is_within(repository.worktree, folder))
        plan.unseen.push_back(folder);
    }
    return {};
  }

  Result<evidence::Findings> settle(Session& /*session*/) override {
    auto findings = TRY(differences());
    TRY(TRY(EndState::in_result(findings, copy().tree())).save(settled()));
    return findings;
  }

  [[nodiscard]] Result<Changes> changes_so_far() const override {
    if (!path_exists(copy().inventory())) return fail(lane_.name, " is still making its copy; try again");
    return Changes{TRY(differences()), copy().tree()};
  }

  Result<Changes> changes(Session& session) override {
    const auto found = TRY(differences());
    const auto overlay = TRY(collect(found, hidden_.value(), result()));
    auto findings = TRY(session.baseline.compare(overlay));
    findings.by_products = found.by_products;
    // Without these the lane only takes more room.
    (void)note_litter(copy(), found);
    (void)park_large_files(session.baseline, copy(), found.changes);
    return Changes{std::move(findings), overlay.root};
  }

  [[nodiscard]] Result<std::string> open() const override {
    if (!is_folder(copy().tree()))
      return fail(lane_.name, " has no copy at present; see `lane status ", lane_.name, '`');
    TRY(write_file(copy().opened(), ""));
    if (lane_.state != registry::State::kRunning) TRY(unpark_files(lane_.files()));
    return copy().tree();
  }

  [[nodiscard]] Result<> check_judged() const override {
    TRY(Copy::check_judged());
    return check_unedited(TRY(edited()));
  }

  [[nodiscard]] Result<> keep_work(transfer::UndoStep& step, const EndState& part) const override {
    auto paths = step.only_landed ? Strings{} : TRY(edited());
    std::erase_if(paths, [going = paths_in(part)](const std::string& path) { return !going.contains(path); });
    TRY(check_unedited(paths));
    return Copy::keep_work(step, part);
  }

  [[nodiscard]] Result<> forget(const transfer::UndoStep& step, const EndState& part) const override {
    TRY(Copy::forget(step, part));
    return step.only_landed ? Result<>() : bring_in_line(paths_in(part));
  }

  [[nodiscard]] Result<> restore_work(const transfer::UndoStep& step) const override {
    const auto before = TRY(transfer::paths_of(TRY(transfer::load_result(result()))));
    auto paths = TRY(transfer::paths_of(TRY(transfer::load_result(step.before().result()))));
    std::erase_if(paths, [&](const std::string& path) { return before.contains(path); });
    // The copy first, since afterwards nothing would tell which paths these were.
    TRY(bring_in_line(paths, step.before().result()));
    return Copy::restore_work(step);
  }

  [[nodiscard]] Result<bool> holds_only_copy(bool had_setup) const override {
    return TRY(Copy::holds_only_copy(had_setup)) || !TRY(edited()).empty();
  }

  [[nodiscard]] std::string_view kept_part() const override { return "copy"; }

  Result<> discard(const Notify& /*notify*/) override {
    leave_as_spare(state_folder(), lane_.worktree, copy());
    return {};
  }

 private:
  [[nodiscard]] registry::CopyFolder copy() const { return lane_.files().copy(); }
  // Its end state is what the setup changed.
  [[nodiscard]] registry::LaneFolder settled() const { return registry::LaneFolder(copy().root); }
  [[nodiscard]] std::string git_folder_of(const std::string& root) const {
    return path_join(copy().git_folders(), evidence::name_of_store(root));
  }

  // Otherwise the result has the lane's work, and the copy is yet to be made from that.
  [[nodiscard]] bool is_copy_of(const evidence::Baseline& baseline) const {
    const auto inventory = evidence::load_snapshot_around(copy().inventory(), {}, {});
    return inventory && inventory->taken == baseline.snapshot().taken;
  }

  // What lies at a hidden path that was never copied is the lane's own, as after `cp .env.example .env`.
  [[nodiscard]] Result<> leave_its_own_in_sight(wire::Plan& plan) const {
    for (const auto& hidden : Strings(plan.boundary.hide)) {
      if (!is_within(parent_of(hidden), lane_.worktree)) continue;
      const auto path = hidden.substr(lane_.worktree.size() + 1);
      if (!path_exists(path_join(copy().tree(), path))) continue;
      const auto inventory = TRY(evidence::load_snapshot_around(copy().inventory(), {}, {path}));
      const auto* folder = inventory.folder(contains(path, "/") ? parent_of(path) : "");
      if (folder != nullptr && !folder->has(evidence::Folder::kNotEntered) &&
          evidence::find_named(TRY(folder->entries()), name_of(path)) == nullptr)
        std::erase(plan.boundary.hide, hidden);
    }
    return {};
  }

  // A private one is the lane's, and is neither made again nor looked into.
  Result<> make_git_folders(const Session& session, const HiddenPaths& hidden) const {
    if (!session.private_git) TRY(remove_tree(copy().git_folders()));
    TRY(make_folders(copy().git_folders()));
    for (const auto& scope : session.baseline.snapshot().scopes) {
      const auto& repository = scope.checkout.repository;
      const auto folder = git_folder_of(scope.root), prefix = scope.root.empty() ? "" : scope.root + '/';
      if (path_exists(folder) || !is_of_the_work_tree(repository, session.baseline.repository()) ||
          (!scope.root.empty() && hidden.covers(scope.root)))
        continue;
      const auto scratch = TRY(lane_.files().scratch("git"));
      const auto made = TRY(transfer::copy_git_folder(
          {.repository = repository,
           .prefix = prefix,
           .hidden = hidden,
           .excludes = transfer::excludes_of(session.baseline, prefix),
           .is_private = session.private_git,
           .borrows_from = concat(wire::kStoresFolder, '/', name_of(folder), "/objects")},
          scratch.path()));
      if (::rename(made.folder.c_str(), folder.c_str()) != 0) return fail_errno("cannot write ", folder);
    }
    return {};
  }

  // Of the copy from the baseline, less what the setup did.
  [[nodiscard]] Result<evidence::Findings> differences() const {
    if (lane_.state != registry::State::kRunning) TRY(unpark_files(lane_.files()));
    const auto inventory = TRY(evidence::load_snapshot(copy().inventory()));
    auto findings = TRY(evidence::compare_files(inventory, copy().tree(), {.by_products = true}));
    if (!path_exists(settled().end_state())) return findings;
    const auto tree = TRY(Tree::open(copy().tree()));
    std::set<std::string> of_the_setup;
    for (const auto& left : TRY(EndState::load(settled())).paths) {
      if (TRY(transfer::has_mark(tree, left))) of_the_setup.insert(left.path);
    }
    std::erase_if(findings.changes,
                  [&](const evidence::Change& change) { return of_the_setup.contains(change.path); });
    return findings;
  }

  // Stores the differences as a result in `folder`, in place of any there.
  [[nodiscard]] Result<evidence::Overlay> collect(const evidence::Findings& found, const HiddenPaths& hidden,
                                                  const std::string& folder) const {
    const auto draft = TRY(TempFolder::make(folder + ".draft-"));
    TRY(make_folders(draft.path() + "/files"));
    const auto files = TRY(Tree::open(draft.path() + "/files"));
    const auto tree = TRY(Tree::open(copy().tree()));
    Strings deleted, withheld;
    for (const auto& change : found.changes) {
      const auto& path = change.path;
      if (!change.old_path.empty()) deleted.push_back(change.old_path);
      const auto status = change.new_mode == 0 ? std::nullopt : TRY(tree.examine(path));
      if (!status || (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode))) {
        if (change.old_mode != 0 && change.old_path.empty()) deleted.push_back(path);
      } else if (is_withheld(hidden, path)) {
        withheld.push_back(path);
        // A file that was only moved there is not to be lost.
        if (!change.old_path.empty()) deleted.pop_back();
      } else if (const auto fault = transfer::path_fault(path)) {
        return fail("'", path.substr(0, 200), "' ", *fault, "; remove it with `lane resume ", lane_.name,
                    " -- COMMAND`");
      } else {
        TRY(add_to_result(tree, files, path, *status));
      }
    }
    std::erase_if(deleted, [&](const std::string& path) { return hidden.covers(path); });
    TRY(transfer::write_result_index(draft.path(), deleted, withheld));
    TRY(transfer::swap_in(draft.path(), folder));
    return transfer::load_result(folder);
  }

  [[nodiscard]] Result<evidence::Overlay> present_work(const evidence::Baseline& baseline,
                                                       const wire::Boundary& boundary,
                                                       const std::string& scratch) const override {
    if (!is_copy_of(baseline)) return Copy::present_work(baseline, boundary, scratch);
    TRY(unpark_files(lane_.files()));
    return collect(TRY(differences()), HiddenPaths::of(baseline, boundary), scratch);
  }

  // The paths at which the copy is not as its result says: the operator has been in it, or a run was killed.
  [[nodiscard]] Result<Strings> edited() const {
    // The litter is noted with the result.
    if ((!path_exists(copy().opened()) && path_exists(copy().litter())) || !path_exists(copy().inventory()) ||
        !is_copy_of(TRY(evidence::Baseline::load_around(lane_.files().baseline(), {}))))
      return Strings{};
    const auto left_out = TRY(withheld());
    const auto is_left_out = [&](const std::string& path) { return std::ranges::count(left_out, path) > 0; };
    auto found = TRY(differences());
    std::erase_if(found.changes,
                  [](const evidence::Change& change) { return change.new_mode == evidence::kSpecialMode; });
    std::map<std::string, std::pair<std::string, std::string>> marks;
    for (const auto& left : TRY(EndState::in_result(found, copy().tree())).paths) {
      if (!is_left_out(left.path) && !is_left_out(left.other_end)) marks[left.path].first = left.mark;
    }
    for (const auto& left :
         path_exists(result()) ? TRY(work_in_result()).paths : std::vector<transfer::EndPath>())
      marks[left.path].second = left.mark;
    Strings paths;
    for (const auto& [path, both] : marks) {
      if (both.first != both.second && !(both.first.empty() && both.second == transfer::kNoFileMark))
        paths.push_back(path);
    }
    return paths;
  }

  [[nodiscard]] Result<> check_unedited(const Strings& paths) const {
    if (paths.empty()) return {};
    return fail("the copy has changed since ", lane_.name, " was judged, at ", transfer::some_of(paths), "; ",
                is_in_worktree()
                    ? concat("the lane has landed, so take those edits by hand from ", copy().tree())
                    : concat("`lane resume ", lane_.name, " -- true` judges it as it is now"));
  }

  [[nodiscard]] Result<> bring_in_line(const std::set<std::string>& paths) const {
    return bring_in_line(paths, result());
  }

  // Makes these paths of the copy as the result in `folder` has them, or else as the baseline does.
  [[nodiscard]] Result<> bring_in_line(const std::set<std::string>& paths, const std::string& folder) const {
    // The next lane has taken the files, and a follow-up makes them anew from the result.
    if (!is_folder(copy().tree())) return {};
    const auto overlay = TRY(transfer::load_result(folder));
    const auto baseline =
        TRY(evidence::Baseline::load_around(lane_.files().baseline(), {}, {paths.begin(), paths.end()}));
    const auto files = TRY(Tree::open(overlay.root));
    const auto tree = TRY(Tree::open(copy().tree()));
    for (const auto& path : paths) {
      if (TRY(tree.examine(path))) TRY(remove_tree(tree.full(path)));
      for (auto above = transfer::folders_above(path); !above.empty() && !baseline.had_folder(above.back());
           above.pop_back()) {
        if (TRY(tree.examine(above.back()))) ::rmdir(tree.full(above.back()).c_str());
      }
    }
    for (const auto& path : paths) {
      if (const auto status = TRY(files.examine(path)); status && !S_ISDIR(status->st_mode)) {
        TRY(add_to_result(files, tree, path, *status));
        if (S_ISREG(status->st_mode))
          TRY(tree.set_access(
              {path, {(status->st_mode & S_IXUSR) != 0 ? 0755U : 0644U, status->st_uid, status->st_gid}}));
      } else if (std::ranges::count(overlay.deleted, path) == 0) {
        TRY(transfer::write_original(baseline, path, tree));
      }
    }
    return {};
  }

  std::optional<HiddenPaths> hidden_;
};

}  // namespace

std::unique_ptr<Workspace> local_copy_for(const registry::Lane& lane) {
  return std::make_unique<LocalCopy>(lane);
}

}  // namespace lanekeep::workspace
