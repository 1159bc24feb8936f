#include "evidence/tree/capture.hpp"

#include <fcntl.h>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "evidence/git/conversions.hpp"
#include "evidence/git/objects.hpp"
#include "evidence/host_run.hpp"
#include "evidence/tree/content.hpp"
#include "evidence/tree/copies.hpp"
#include "evidence/tree/walk.hpp"

namespace lanekeep::evidence {
namespace {

// A scope, with what only the capture needs.
struct OpenScope {
  std::uint32_t number = 0;
  Scope scope;
  Index index;
  Conversions conversions;
  std::vector<char> seen;  // By index entry. Each is set by one thread.
};

struct FolderToCapture {
  std::string path;
  OpenScope* in = nullptr;
  IndexRange tracked;    // The index's entries below it,
  std::size_t skip = 0;  // whose paths share this many bytes.
  git::IgnoreRules rules;
  bool ignored = false;
  bool sparse = false;  // The index has it as one tree, so any name in it may be tracked.
  bool submodule = false;
  bool small = false;  // In a wholly ignored folder that is entered all the same.
  Timekeeping timekeeping = Timekeeping::kNothing;
};

class Capture {
 public:
  Capture(const git::Repository& repository, const CaptureTerms& terms)
      : repository_(repository), terms_(terms) {}

  Result<Snapshot> run() {
    snapshot_.taken = file_clock();
    snapshot_.entered_ignored = terms_.enter_ignored;
    root_ = TRY(open_file(repository_.worktree, O_RDONLY | O_DIRECTORY));
    const auto each = [&](const FolderToCapture& task, auto& more) { return visit(task, more); };
    TRY(walk(std::vector{start_of(*TRY(open_scope(repository_, "")))}, each));
    TRY(walk(TRY(small_ignored_folders()), each));
    std::sort(snapshot_.folders.begin(), snapshot_.folders.end(),
              [](const Folder& a, const Folder& b) { return a.path < b.path; });
    for (auto& open : scopes_) {
      for (std::size_t i = 0; i < open.seen.size(); ++i) {
        if (open.seen[i] == 0)
          open.scope.absent.push_back(path_join(open.scope.root, open.index.entries[i].path));
      }
      snapshot_.scopes.push_back(std::move(open.scope));
    }
    if (terms_.keep_ignored) TRY(keep_ignored_files(snapshot_, terms_.keep_in));
    // A file that could not be read has only its stamp to vouch for it, so its tick must pass first.
    const auto wait = std::min<std::int64_t>(unread_settle_at_ - file_clock(), 2'100'000'000);
    if (wait > 0 && !terms_.after_the_lane) std::this_thread::sleep_for(std::chrono::nanoseconds(wait));
    return std::move(snapshot_);
  }

 private:
  Result<OpenScope*> open_scope(const git::Repository& repository, const std::string& root) {
    OpenScope open{
        .scope = {.root = root, .checkout = TRY(Checkout::read(repository, repository_.worktree))}};
    auto& scope = open.scope;
    scope.git = TRY(read_git_state(scope.checkout));
    open.index = TRY(Index::read(repository.git_folder, scope.checkout.hash));
    scope.users_excludes = text_if_any(scope.checkout.excludes_file).value_or("");
    scope.own_excludes = text_if_any(scope.checkout.shared("info/exclude")).value_or("");
    if (!terms_.after_the_lane) {
      scope.git.index = IndexState::of(open.index, snapshot_.taken);
      open.conversions = Conversions(scope.checkout, open.index);
    }
    open.seen.resize(open.index.entries.size());
    const std::lock_guard lock(mutex_);
    open.number = static_cast<std::uint32_t>(scopes_.size());
    return &scopes_.emplace_back(std::move(open));
  }

  static FolderToCapture start_of(OpenScope& open) {
    return {.path = open.scope.root,
            .in = &open,
            .tracked = open.index.entries,
            .rules = open.scope.first_rules()};
  }

  Result<> visit(FolderToCapture task, std::vector<FolderToCapture>& more) {
    const bool all_ignored = task.ignored && task.tracked.empty();
    if (all_ignored && !must_enter(task)) return pass_over(std::move(task));
    auto folder = OpenFolder::open(root_.get(), task.path);
    if (!folder && (all_ignored || folder.error().code == ENOENT)) return record(task, Folder::kNotEntered);
    if (!folder) return fail(folder.error().message, "; make it readable, or have git ignore it");
    task.timekeeping = timekeeping_of(folder->fd());
    auto own = folder->status();
    const auto listing = TRY(folder->list());

    std::uint8_t flags = looks_bare(listing) ? Folder::kLooksBare : 0;
    if (find_listed(listing, ".git") != nullptr) {
      flags |= Folder::kHasDotGit;
      if (!task.path.empty() && !all_ignored) TRY(enter_repository(task));
    }
    const auto ignore_text = task.ignored ? "" : TRY(ignore_text_of(task, folder->fd(), listing));
    task.rules = task.rules.with(task.path, ignore_text);
    if (task.tracked.empty() && !task.sparse && task.path != task.in->scope.root &&
        task.rules.ignore_all_in(task.path)) {
      task.ignored = true;
      if (!must_enter(task)) return pass_over(std::move(task));
    }

    std::string packed;
    packed.reserve(listing.size() * 64);
    AccessRuns runs;
    for (const auto& [name, status] : listing) {
      if (name == ".git") continue;
      if (status.type != FileType::kFolder) {
        runs.add(packed.size(), status.access);
        TRY(capture_file(task, {folder->fd(), name, status}, packed));
        continue;
      }
      Entry{.name = name, .status = {FileType::kFolder}}.append_to(packed);
      more.push_back(subfolder(task, name));
    }
    const bool stamp_holds = task.timekeeping == Timekeeping::kFilesAndFolders && own.stamp.ctime > 0 &&
                             own.stamp.settled_at() < snapshot_.taken && (flags & Folder::kHasDotGit) == 0;
    if (!stamp_holds) own.stamp = {};
    return record(task, flags, ignore_text, packed, runs.packed(), own);
  }

  [[nodiscard]] bool must_enter(const FolderToCapture& task) const {
    return terms_.enter_ignored || task.small ||
           !runner_below(task.path, task.in->scope.hooks_folder()).empty();
  }

  Result<> pass_over(FolderToCapture task) {
    if (!terms_.keep_ignored) return record(task, Folder::kNotEntered);
    const std::lock_guard lock(mutex_);
    passed_over_.push_back(std::move(task));
    return {};
  }

  // Those nearest to the root are tried, in an order that does not depend on the threads.
  Result<std::vector<FolderToCapture>> small_ignored_folders() {
    std::ranges::sort(passed_over_, {}, [](const FolderToCapture& task) {
      return std::pair(std::ranges::count(task.path, '/'), std::string_view(task.path));
    });
    std::vector<FolderToCapture> small;
    std::size_t tried = 0;
    for (auto& task : passed_over_) {
      task.small = ++tried <= kMostFoldersTried && is_small_folder(root_.get(), task.path);
      if (task.small) {
        small.push_back(std::move(task));
      } else {
        TRY(record(task, Folder::kNotEntered));
      }
    }
    return small;
  }

  // Its git state is watched in any case. Its files stay the outer repository's if that tracks any.
  Result<> enter_repository(FolderToCapture& task) {
    const auto nested = git::repository_at(path_join(repository_.worktree, task.path));
    if (!nested) return {};
    auto* open = TRY(open_scope(*nested, task.path));
    if (task.tracked.empty()) {
      const auto timekeeping = task.timekeeping;
      task = start_of(*open);
      task.timekeeping = timekeeping;
    } else {
      open->seen.clear();
    }
    return {};
  }

  Result<std::string> ignore_text_of(const FolderToCapture& task, int folder,
                                     const std::vector<Listed>& listing) {
    constexpr std::size_t kLongestIgnoreFile = std::size_t{100} << 20;
    const auto* listed = find_listed(listing, ".gitignore");
    std::string text;
    // Git too passes over one that is a symlink, unreadable or huge.
    if (listed != nullptr && is_regular(listed->status.type) &&
        listed->status.stamp.size <= kLongestIgnoreFile &&
        !read_pieces({folder, listed->name, listed->status}, append_to(text))) {
      text.clear();
    }
    const auto* tracked = find_entry(task.tracked, task.skip, ".gitignore");
    if (!terms_.after_the_lane) return text;
    if (tracked == nullptr || !S_ISREG(tracked->mode()) || tracked->intent_to_add()) return "";
    if (object_id(tracked->hash, "blob", text) == tracked->id()) return text;
    const std::lock_guard lock(mutex_);
    return blobs_.read(task.in->scope.checkout, tracked->id());
  }

  static FolderToCapture subfolder(const FolderToCapture& task, const std::string& name) {
    FolderToCapture below{path_join(task.path, name), task.in,
                          entries_under(task.tracked, task.skip, name + "/"), task.skip + name.size() + 1,
                          task.rules};
    below.small = task.small;
    below.sparse = task.sparse || (below.tracked.size() == 1 && below.tracked[0].path.size() == below.skip);
    const auto* link = find_entry(task.tracked, task.skip, name);
    if (link != nullptr && link->mode() == kGitlinkMode) {
      task.in->seen[link - task.in->index.entries.data()] = 1;
      below.submodule = true;
    } else {
      below.ignored = !below.sparse && (task.ignored || task.rules.match(below.path, true));
    }
    return below;
  }

  Result<> capture_file(const FolderToCapture& task, const FileAt& file, std::string& packed) {
    auto& in = *task.in;
    const auto& stamp = file.status.stamp;
    const bool lax = task.timekeeping == Timekeeping::kNothing;
    const bool racy = lax || stamp.settled_at() >= snapshot_.taken;
    Entry entry{.name = file.name, .status = file.status};
    if (racy) entry.flags |= Entry::kRacy;
    const auto* tracked = find_entry(task.tracked, task.skip, file.name);
    bool worth_reading = stamp.size <= kLargestRead && file.status.type != FileType::kSpecial;
    if (tracked != nullptr) {
      in.seen[tracked - in.index.entries.data()] = 1;
      if (in.conversions.in_lfs(tracked->path)) entry.flags |= Entry::kInLfs;
      if (!terms_.rehash && !lax && in.index.vouches_for(*tracked, file.status) &&
          !in.conversions.suspects(*tracked)) {
        entry.flags |= Entry::kFromIndex;
        entry.id = tracked->id();
        entry.append_to(packed);
        return {};
      }
    } else if (const auto path = path_join(task.path, file.name);
               !task.sparse && (task.ignored || task.rules.match(path, false))) {
      entry.flags |= Entry::kIgnored;
      worth_reading = worth_reading && stamp.size <= kLargestInMemory &&
                      (racy || !runner_of(path, in.scope.hooks_folder()).empty());
    }
    if (terms_.after_the_lane && tracked == nullptr) worth_reading = false;
    const auto id = worth_reading ? TRY(identify(file, in.scope.checkout.hash, tracked, entry)) : "";
    if (id.empty() && racy && !entry.has(Entry::kIgnored) && file.status.type != FileType::kSpecial) {
      const std::lock_guard lock(mutex_);
      unread_settle_at_ = std::max(unread_settle_at_, stamp.settled_at());
    }
    entry.id = id;
    entry.append_to(packed);
    return {};
  }

  // Empty for a file that cannot be read.
  Result<std::string> identify(const FileAt& file, HashKind hash, const IndexEntry* tracked,
                               Entry& entry) const {
    const bool keep = !terms_.keep_in.empty() && !entry.has(Entry::kIgnored) && file.status.stamp.size > 0;
    if (!keep || tracked != nullptr) {
      auto id = blob_id_of(file, hash).value_or("");
      if (!keep || id == tracked->id()) return id;
    }
    entry.flags |= Entry::kKept;
    return keep_copy(file, hash, terms_.keep_in);
  }

  Result<> record(const FolderToCapture& task, std::uint8_t flags, std::string_view ignore_text = {},
                  std::string_view packed = {}, std::string_view runs = {}, const Status& own = {}) {
    std::string bytes;
    bytes.reserve(task.path.size() + ignore_text.size() + runs.size() + packed.size());
    bytes.append(task.path).append(ignore_text).append(runs).append(packed);
    if (task.ignored) flags |= Folder::kIgnored;
    if (task.small) flags |= Folder::kSmall;
    if (task.submodule) flags |= Folder::kSubmodule;
    const std::lock_guard lock(mutex_);
    const std::string_view stored = snapshot_.storage.emplace_back(std::move(bytes));
    snapshot_.folders.push_back({stored.substr(0, task.path.size()), task.in->number, flags,
                                 stored.substr(task.path.size(), ignore_text.size()),
                                 stored.substr(stored.size() - packed.size()), own.stamp, own.access,
                                 stored.substr(task.path.size() + ignore_text.size(), runs.size())});
    return {};
  }

  const git::Repository& repository_;
  const CaptureTerms& terms_;
  UniqueFd root_;
  std::mutex mutex_;  // For all below.
  Snapshot snapshot_;
  std::deque<OpenScope> scopes_;
  std::vector<FolderToCapture> passed_over_;
  Blobs blobs_;
  std::int64_t unread_settle_at_ = 0;
};

}  // namespace

Result<Snapshot> capture_snapshot(const git::Repository& repository, const CaptureTerms& terms) {
  return Capture(repository, terms).run();
}

}  // namespace lanekeep::evidence
