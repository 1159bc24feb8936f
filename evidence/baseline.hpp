// A work tree as it was before a lane: the snapshot, plus the content that git could not give back.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "common/git/ignore.hpp"
#include "common/git/repository.hpp"
#include "evidence/findings.hpp"
#include "evidence/tree/status.hpp"

namespace lanekeep::evidence {

// A lane's result that lies apart from the work tree, as it comes back from a VM. It is the baseline,
// less `deleted`, with the files and symlinks under `root` put on top.
struct Overlay {
  std::string root;
  Strings deleted;
  bool by_products = true;  // As in CompareOptions.
};

// The ignore rules of one repository in the work tree. They stop at the next one below it.
struct IgnoreScope {
  std::string root;  // "" for the work tree's own; else a submodule's or nested repository's folder.
  git::LetterCase letter_case = git::LetterCase::kMatters;
  std::vector<git::IgnoreFile> files;  // In the order that IgnoreRules::with takes them.
};

// Whether a baseline keeps copies of ignored files. They may be secrets, so only `write_content` hands them
// out.
enum class IgnoredFiles { kListed, kKept };

// A file or symlink as it was before the lane.
struct Original {
  std::uint32_t mode = 0;  // As git has it.
  Stamp stamp;
  bool has_content = false;  // The baseline or git can give its bytes back.
  std::string copy;          // The baseline's own copy, if it has one.
  std::string id;            // As a blob, in raw bytes. Empty if it is not known.
};

// The commit that `lane commit` made of this lane. Empty if there is none.
struct OwnCommit {
  std::string id;
  std::string parent;
};

// What has been committed at a path since the baseline.
struct CommittedFile {
  enum class Standing {
    kCheckedOut,   // The work tree has just this.
    kEditedOnTop,  // The work tree differs, and `write_committed` gives what it would hold without that.
    kEntangled,    // It differs, but the file goes through a filter, or had uncommitted work before the lane.
  };

  std::uint32_t mode = 0;  // 0 where the file was deleted.
  std::string id;
  std::uint64_t size = 0;
  std::size_t scope = 0;
  Standing standing = Standing::kEntangled;
};
using CommittedFiles = std::map<std::string, CommittedFile>;

struct Snapshot;

// A baseline's folder may hold, for each repository in the work tree, a bare one with the objects that it
// had. Nothing that is pruned from the work tree's own is then missed. `root` is as in IgnoreScope.
inline std::string stores_in(const std::string& baseline_folder) { return baseline_folder + "/git"; }
std::string name_of_store(const std::string& root);

// Not for use by two threads at once.
class Baseline {
 public:
  // Stores it in `folder`, which is made if need be. Writes nothing to the repository.
  static Result<Baseline> take(const git::Repository& repository, const std::string& folder,
                               IgnoredFiles ignored = IgnoredFiles::kListed);
  // One that is not stored, and can give back no content.
  static Result<Baseline> look(const git::Repository& repository);
  static Result<Baseline> load(const std::string& folder);
  // In a time that does not grow with the repository. It can answer only about `trees` with all that was
  // in them, `paths`, and the folders above either; and it can compare only an overlay of `trees`.
  static Result<Baseline> load_around(const std::string& folder, const Strings& trees,
                                      const Strings& paths = {});
  Baseline(Baseline&&) noexcept;
  Baseline& operator=(Baseline&&) noexcept;
  ~Baseline();

  [[nodiscard]] const Snapshot& snapshot() const;
  [[nodiscard]] const git::Repository& repository() const;
  [[nodiscard]] std::string head() const;  // Empty when unborn.

  // Every tracked or unignored file and symlink that was in the work tree, submodules' too, sorted.
  [[nodiscard]] Strings paths() const;
  // Those whose own name is wanted, in no order, and the ignored ones too, unless a whole folder is ignored.
  [[nodiscard]] Strings files_named(bool (*is_wanted)(std::string_view name)) const;
  // The ignored folders that lie in no other.
  [[nodiscard]] Strings ignored_folders() const;
  // Whether `path` is untracked and ignored by the rules from before the lane.
  [[nodiscard]] bool ignores(const std::string& path) const;
  // Those rules, outermost repository first.
  [[nodiscard]] std::vector<IgnoreScope> ignore_scopes() const;
  // Whether the work tree still has at `path` what it had then: the same mode and bytes, or nothing.
  [[nodiscard]] Result<bool> is_unchanged(const std::string& path) const;
  [[nodiscard]] bool had_folder(const std::string& path) const;
  // Of the file or folder that was at `path`. A baseline of version 1 knows none.
  [[nodiscard]] Result<Access> access_of(const std::string& path) const;
  // Nothing where there was no file, or where its folder was not entered.
  [[nodiscard]] Result<std::optional<Original>> original(const std::string& path) const;
  // Writes the bytes that were at `path` (a symlink's target) to `fd`.
  [[nodiscard]] Result<> write_content(const std::string& path, int fd) const;

  // Those of `paths` at which HEAD has changed since, other than by `own`, in whichever repository holds
  // them.
  [[nodiscard]] Result<CommittedFiles> committed_since(const Strings& paths, const OwnCommit& own) const;
  [[nodiscard]] Result<> write_committed(const CommittedFile& file, int fd) const;

  // The work tree and its git folder now, against then.
  [[nodiscard]] Result<Findings> compare(const CompareOptions& options = {}) const;
  // The overlay against then. The work tree's and git's present state play no part.
  [[nodiscard]] Result<Findings> compare(const Overlay& overlay) const;

  // A patch for `git apply`, from the baseline to the new content of `changes` under `root`: the work
  // tree, or an overlay's root. A file that no patch can carry (over 1 GiB, or its old content lost) is
  // left out, the rest is written, and the error, whose code is then EFBIG, names it.
  [[nodiscard]] Result<> write_patch(const std::vector<Change>& changes, const std::string& root,
                                     int fd) const;

 private:
  struct State;
  explicit Baseline(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace lanekeep::evidence
