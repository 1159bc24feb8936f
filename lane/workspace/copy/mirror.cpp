#include "lane/workspace/copy/mirror.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include <algorithm>
#include <climits>
#include "common/host/digest.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/cache_mark.hpp"
#include "evidence/tree/content.hpp"
#include "evidence/tree/stored.hpp"
#include "evidence/tree/walk.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/merge.hpp"

namespace lanekeep::workspace {
namespace {

using evidence::Entry;
using evidence::FileType;
using evidence::Folder;
using evidence::Snapshot;
using evidence::Status;

struct FolderToMirror {
  enum class Was { kMadeJustNow, kUntouched, kTouched };
  const Folder* wanted = nullptr;
  Was was = Was::kMadeJustNow;
};
using Was = FolderToMirror::Was;

// The names that stay in a folder, each with its status in the copy.
struct Staying {
  Status status;
  Was was = Was::kUntouched;
};
using StayingNames = std::vector<std::optional<Staying>>;  // In the order of the wanted entries.

Result<std::vector<Entry>> entries_at(const Snapshot& snapshot, std::string_view path) {
  const auto* folder = snapshot.folder(path);
  return folder != nullptr ? folder->entries() : std::vector<Entry>();
}

class Mirror {
 public:
  Mirror(const evidence::Baseline& baseline, const registry::CopyFolder& copy,
         const transfer::HiddenPaths& hidden, Leftovers leftovers)
      : baseline_(baseline),
        wanted_(baseline.snapshot()),
        copy_(copy),
        hidden_(hidden.existing()),
        is_own_(leftovers == Leftovers::kIgnoredOnesStay) {}

  Result<Snapshot> run() {
    TRY(take_earlier());
    TRY(make_folders(copy_.files()));
    origin_ = TRY(open_file(wanted_.worktree(), O_RDONLY | O_DIRECTORY));
    const auto above = TRY(open_file(copy_.files(), O_RDONLY | O_DIRECTORY));
    timekeeping_ = evidence::timekeeping_of(above.get());
    auto was = TRY(how_found(above.get(), name_of(copy_.tree()), ""));
    if (!was) TRY(remove_tree(copy_.tree()).and_then([&] { return make_folders(copy_.tree()); }));

    TRY(evidence::walk(std::vector{FolderToMirror{wanted_.folder(""), was.value_or(Was::kMadeJustNow)}},
                       [&](const FolderToMirror& task, auto& more) { return visit(task, more); }));
    std::ranges::sort(made_.folders, {}, &Folder::path);
    const auto root = TRY(open_file(copy_.tree(), O_RDONLY | O_DIRECTORY));
    TRY(evidence::in_slices(made_.folders.size(), evidence::kCallsInASlice,
                            [&](std::size_t i) { return stamp(root.get(), made_.folders[i]); }));
    TRY(await_next_tick(above.get()));
    made_.taken = wanted_.taken;
    made_.scopes = wanted_.scopes;
    return std::move(made_);
  }

 private:
  // From here until the end the copy has no inventory, so a kill leaves nothing that is trusted.
  Result<> take_earlier() {
    auto source = evidence::load_snapshot(copy_.source());
    auto inventory = evidence::load_snapshot(copy_.inventory());
    if (source && inventory && source->taken == inventory->taken) {
      source_ = std::move(*source);
      inventory_ = std::move(*inventory);
    }
    TRY(remove_tree(copy_.inventory()));
    return remove_tree(copy_.source());
  }

  [[nodiscard]] std::string full(std::string_view path) const { return path_join(copy_.tree(), path); }

  // Nothing where no folder is there that can be worked in.
  [[nodiscard]] Result<std::optional<Was>> how_found(int above, const std::string& name,
                                                     std::string_view path) const {
    const auto now = TRY(evidence::status_at(above, name));
    if (!now || now->type != FileType::kFolder || (now->access.permissions & S_IRWXU) != S_IRWXU)
      return std::nullopt;
    const auto* then = inventory_.folder(path);
    return then != nullptr && then->stamp.ctime != 0 && then->stamp == now->stamp ? Was::kUntouched
                                                                                  : Was::kTouched;
  }

  Result<> visit(const FolderToMirror& task, std::vector<FolderToMirror>& more) {
    TRY(interruption::check());
    const auto& folder = *task.wanted;
    const std::string path(folder.path);
    auto entries = TRY(folder.entries());
    const auto prefix = path.empty() ? "" : path + '/';
    if (const auto next = hidden_.lower_bound(prefix); next != hidden_.end() && next->starts_with(prefix))
      std::erase_if(entries,
                    [&](const Entry& entry) { return hidden_.contains(concat(prefix, entry.name)); });
    const auto staying = task.was == Was::kMadeJustNow || folder.has(Folder::kNotEntered)
                             ? StayingNames(entries.size())
                             : TRY(clear(path, task.was, entries));

    const auto to = TRY(open_file(full(path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    if (path == wanted_.scopes[folder.scope].root && ::mkdirat(to.get(), ".git", 0700) != 0)
      return fail_errno("cannot write in ", full(path));
    std::optional<Result<evidence::OpenFolder>> from;  // Most folders of a spare copy need nothing.
    std::string packed;
    evidence::AccessRuns runs;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      auto& entry = entries[i];
      std::optional<Status> status;
      if (staying[i]) status = staying[i]->status;
      if (entry.is_folder()) {
        const std::string name(entry.name);
        if (!status && ::mkdirat(to.get(), name.c_str(), 0700) != 0)
          return fail_errno("cannot write in ", full(path));
        more.push_back({wanted_.folder(prefix + name), status ? staying[i]->was : Was::kMadeJustNow});
      } else {
        if (!status && !from) from = evidence::OpenFolder::open(origin_.get(), path);
        if (!status) status = TRY(copy_file(*from ? (*from)->fd() : -1, to.get(), prefix, entry));
        if (!status) continue;
        entry.status = *status;
        entry.flags &= ~Entry::kRacy;
        if (timekeeping_ == evidence::Timekeeping::kNothing) entry.flags |= Entry::kRacy;
        runs.add(packed.size(), entry.status.access);
      }
      entry.append_to(packed);
    }

    const std::lock_guard lock(mutex_);
    auto& made = made_.folders.emplace_back(folder);
    made.packed = made_.storage.emplace_back(std::move(packed));
    made.access_runs = made_.storage.emplace_back(runs.packed());
    return {};
  }

  // Leaves in the folder only what can stay.
  Result<StayingNames> clear(const std::string& path, Was was, const std::vector<Entry>& wanted) {
    const auto sources = TRY(entries_at(source_, path));
    const auto copies = TRY(entries_at(inventory_, path));
    if (const auto* then = inventory_.folder(path); then != nullptr && then->has(Folder::kHasDotGit))
      TRY(remove_tree(full(path_join(path, ".git"))));
    auto folder = TRY(evidence::OpenFolder::open(AT_FDCWD, full(path)));
    std::vector<evidence::Listed> known;
    known.reserve(copies.size());
    for (const auto& entry : copies) known.push_back({std::string(entry.name), entry.status});
    // A wholly ignored folder was filled after its inventory was made.
    const bool is_known = was == Was::kUntouched && !inventory_.folder(path)->has(Folder::kNotEntered);
    const auto listing = TRY(is_known ? folder.examine(std::move(known)) : folder.list());

    StayingNames staying(wanted.size());
    Strings kept, leaving;
    for (const auto& [name, status] : listing) {
      const auto* entry = evidence::find_named(wanted, name);
      std::optional<Staying> stays;
      if (entry != nullptr && entry->is_folder()) {
        const auto below = path_join(path, name);
        const auto found = TRY(how_found(folder.fd(), name, below));
        if (found && (is_own_ || !wanted_.folder(below)->has(Folder::kNotEntered))) stays = {status, *found};
      } else if (entry != nullptr) {
        const auto* copied = evidence::find_named(copies, name);
        const bool untouched = copied != nullptr && copied->status == status && !copied->has(Entry::kRacy);
        if (untouched ? is_same_source(*entry, evidence::find_named(sources, name))
                      : is_own_ && entry->has(Entry::kIgnored) && status.type != FileType::kFolder) {
          // What the lane has written is not to pass for a copy later on.
          stays = {untouched ? status : Status{status.type}};
        }
      }
      if (stays) staying[entry - wanted.data()] = stays;
      if (stays ? was == Was::kTouched
                : entry == nullptr && is_own_ && is_ignored(path_join(path, name), status)) {
        kept.push_back(name);
      } else if (!stays) {
        leaving.push_back(name);
      }
    }
    if (was == Was::kTouched && !is_own_) return renew(path, folder.fd(), kept, wanted, std::move(staying));
    for (const auto& name : leaving) TRY(remove_tree(full(path_join(path, name))));
    return staying;
  }

  static bool is_same_source(const Entry& now, const Entry* then) {
    return then != nullptr && then->status == now.status &&
           (!then->has(Entry::kRacy) || (!now.id.empty() && now.id == then->id));
  }

  bool is_ignored(const std::string& path, const Status& status) {
    if (name_of(path) == ".git" || hidden_.contains(path)) return false;
    const bool folder = status.type == FileType::kFolder;
    const std::lock_guard lock(mutex_);
    return baseline_.ignores(folder ? path + "/any" : path) ||
           (folder && evidence::is_marked_as_cache(AT_FDCWD, full(path)));
  }

  // Moves what stays to a new folder, which takes the old one's place.
  Result<StayingNames> renew(const std::string& path, int old, const Strings& kept,
                             const std::vector<Entry>& wanted, StayingNames staying) const {
    const auto place = full(path), draft = concat(parent_of(place), "/.lanekeep-", random_hex(6));
    TRY(make_folders(draft));
    const auto fresh = TRY(open_file(draft, O_RDONLY | O_DIRECTORY));
    for (const auto& name : kept) {
      if (::renameat(old, name.c_str(), fresh.get(), name.c_str()) != 0)
        return fail_errno("cannot move ", place, '/', name);
      // That has moved its change time.
      auto& stays = staying[evidence::find_named(wanted, name) - wanted.data()];
      if (stays) stays->status = TRY(evidence::status_at(fresh.get(), name)).value_or(Status{});
    }
    TRY(remove_tree(place));
    if (::rename(draft.c_str(), place.c_str()) != 0) return fail_errno("cannot write ", place);
    return staying;
  }

  // The operator may have gone on working, and the lane must still start from the baseline. Nothing where the
  // file cannot be had.
  Result<std::optional<Status>> copy_file(int from, int to, const std::string& prefix, const Entry& entry) {
    const std::string name(entry.name);
    const auto source = TRY(copy_named(from, to, name));
    auto copied = TRY(evidence::status_at(to, name));
    if (entry.has(Entry::kIgnored) || entry.status.type == FileType::kSpecial) return copied;
    if (source && copied && Status::from(*source) == entry.status &&
        (!entry.has(Entry::kRacy) || entry.id.empty() ||
         TRY(evidence::has_bytes_of({to, name, *copied}, entry))))
      return copied;

    const auto path = prefix + name;
    const std::lock_guard lock(mutex_);
    TRY(remove_tree(full(path)));
    if (entry.id.empty()) {
      if (source) return fail(path, " is being changed; stop what is writing to it, and try again");
      return std::nullopt;
    }
    TRY(transfer::write_original(baseline_, path, TRY(transfer::Tree::open(copy_.tree()))));
    return evidence::status_at(to, name);
  }

  // Last of all, since each name that comes or goes changes a folder's time.
  Result<> stamp(int root, Folder& folder) const {
    const auto path = folder.path.empty() ? "." : std::string(folder.path);
    struct stat theirs {
    }, ours{};
    const auto look = [&] { return ::fstatat(root, path.c_str(), &ours, AT_SYMLINK_NOFOLLOW) == 0; };
    if (!look()) return fail_errno("cannot examine ", full(path));
    if (::fstatat(origin_.get(), path.c_str(), &theirs, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISDIR(theirs.st_mode)) {
      const auto mode = (theirs.st_mode & 0777) | S_IRWXU;
      const std::array times{theirs.st_atim, theirs.st_mtim};
      if (((ours.st_mode & 07777) != mode || evidence::mtime_of(ours) != evidence::mtime_of(theirs)) &&
          (::fchmodat(root, path.c_str(), mode, 0) != 0 ||
           ::utimensat(root, path.c_str(), times.data(), 0) != 0 || !look()))
        return fail_errno("cannot write ", full(path));
    }
    const auto status = Status::from(ours);
    folder.stamp = timekeeping_ == evidence::Timekeeping::kFilesAndFolders ? status.stamp : evidence::Stamp{};
    folder.access = status.access;
    return {};
  }

  // File times move in ticks, and a write in the tick of the last copy would leave its change time as it was.
  static Result<> await_next_tick(int folder) {
    std::int64_t first = 0;
    for (;; std::this_thread::sleep_for(std::chrono::microseconds(200))) {
      struct stat status {};
      if (::futimens(folder, nullptr) != 0 || ::fstat(folder, &status) != 0)
        return fail_errno("cannot touch the copy");
      const auto now = Status::from(status).stamp.ctime;
      if (first != 0 && now != first) return {};
      first = now;
    }
  }

  const evidence::Baseline& baseline_;
  const Snapshot& wanted_;
  const registry::CopyFolder& copy_;
  const transfer::HiddenPaths::Paths& hidden_;
  bool is_own_;
  Snapshot source_, inventory_;  // From the last time. Both are empty if there was none.
  UniqueFd origin_;
  evidence::Timekeeping timekeeping_ = evidence::Timekeeping::kNothing;

  std::mutex mutex_;  // For the baseline's answers, and for this:
  Snapshot made_;
};

Result<> copy_open_file(int source, int copy, const struct stat& status, const std::string& name) {
  std::array<char, std::size_t{32} << 10> buffer;
  if (std::cmp_greater(status.st_size, buffer.size())) return transfer::copy_bytes(source, copy, name);
  const auto count = ::read(source, buffer.data(), buffer.size());
  if (count < 0) return fail_errno("cannot read ", name);
  return write_all(copy, {buffer.data(), static_cast<std::size_t>(count)}) ? Result<>()
                                                                           : fail_errno("cannot copy ", name);
}

}  // namespace

Result<std::optional<struct stat>> copy_named(int from, int to, const std::string& name) {
  struct stat status {};
  const UniqueFd source(
      ::openat(from, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!source && errno == ELOOP) {
    std::array<char, PATH_MAX + 1> target{};
    if (::readlinkat(from, name.c_str(), target.data(), PATH_MAX) < 0 ||
        ::fstatat(from, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      return std::nullopt;
    const std::array times{status.st_atim, status.st_mtim};
    if (::symlinkat(target.data(), to, name.c_str()) != 0 ||
        ::utimensat(to, name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0)
      return fail_errno("cannot copy ", name);
    return status;
  }
  if (!source && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO))
    return fail_errno("cannot read ", name);
  if (!source || ::fstat(source.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;

  UniqueFd copy(::openat(to, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!copy) return fail_errno("cannot copy ", name);
  TRY(copy_open_file(source.get(), copy.get(), status, name));
  const std::array times{status.st_atim, status.st_mtim};
  if (::fchmod(copy.get(), status.st_mode & 0777) != 0 || ::futimens(copy.get(), times.data()) != 0 ||
      ::close(copy.release()) != 0 || ::fstat(source.get(), &status) != 0)
    return fail_errno("cannot copy ", name);
  return status;
}

Result<> mirror(const evidence::Baseline& baseline, const registry::LaneFolder& lane,
                const transfer::HiddenPaths& hidden, Leftovers leftovers,
                const std::function<Result<>()>& finish) {
  const auto copy = lane.copy();
  const auto inventory = TRY(Mirror(baseline, copy, hidden, leftovers).run());
  TRY(finish());
  if (::link((lane.baseline() + "/snapshot").c_str(), copy.source().c_str()) != 0)
    TRY(evidence::save_snapshot(baseline.snapshot(), copy.source()));
  return evidence::save_snapshot(inventory, copy.inventory());
}

}  // namespace lanekeep::workspace
