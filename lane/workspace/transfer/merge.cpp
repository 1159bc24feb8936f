#include "lane/workspace/transfer/merge.hpp"

#include <fcntl.h>

#include <array>

#include "common/git/host_git.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/glob.hpp"

namespace lanekeep::transfer {
namespace {

using Outcome = MergedPath::Outcome;

class Merger {
 public:
  Merger(const evidence::Baseline& baseline, const LandedPaths& landed, const MergeTerms& terms,
         Tree worktree, std::string scratch)
      : baseline_(baseline),
        landed_(landed),
        terms_(terms),
        worktree_(std::move(worktree)),
        scratch_(std::move(scratch)) {}

  Result<Merge> run(const evidence::Overlay& overlay, const std::vector<evidence::Change>& changes) {
    for (const auto* name : {"/base", "/merged"}) TRY(make_folders(scratch_ + name));
    for (const auto& change : changes) {
      const Version theirs{change.new_mode, change.new_mode == 0 ? "" : overlay.root};
      paths_[change.path] = {.path = change.path, .other_end = change.old_path, .theirs = theirs};
      if (!change.old_path.empty()) paths_.insert({change.old_path, {change.old_path, change.path}});
    }
    // A follow-up has put these back as they were.
    for (const auto& [path, earlier] : landed_) {
      if (!paths_.contains(path)) paths_[path] = {.path = path, .theirs = TRY(original(path))};
    }
    TRY(choose());
    for (auto& [path, one] : paths_) TRY(compare(one));
    for (auto& [path, one] : paths_) {
      if (one.outcome == Outcome::kConflict) TRY(blend(one));
    }
    for (auto& [path, one] : paths_) merge_.paths.push_back(std::move(one));
    return std::move(merge_);
  }

 private:
  Result<Version> original(const std::string& path) {
    // Each in a folder of its own, since one may be a file where another has a folder.
    const auto root = concat(scratch_, "/base/", ++originals_);
    TRY(make_folders(root));
    return write_original(baseline_, path, TRY(Tree::open(root)));
  }

  // What the two last had in common.
  Result<Version> base(const std::string& path) {
    const auto earlier = landed_.find(path);
    return earlier == landed_.end() ? original(path) : version_in(earlier->second.theirs, path);
  }

  Result<> choose() {
    for (auto next = paths_.begin(); next != paths_.end();) {
      const auto& one = next->second;
      const bool has_landed =
          landed_.contains(one.path) && TRY(is_same(one.path, TRY(base(one.path)), one.theirs));
      // A rename lands whole.
      const bool wanted = terms_.only.empty() || evidence::owns(terms_.only, one.path) ||
                          (!one.other_end.empty() && evidence::owns(terms_.only, one.other_end));
      if (!has_landed && !wanted) merge_.passed_over.push_back(one.path);
      next = has_landed || !wanted ? paths_.erase(next) : std::next(next);
    }
    return {};
  }

  Result<bool> is_untouched(const MergedPath& one) {
    if (landed_.contains(one.path)) return is_same(one.path, one.ours, TRY(base(one.path)));
    const bool was_file = TRY(baseline_.original(one.path)).has_value();
    return was_file == (one.ours.mode != 0) && (!was_file || TRY(baseline_.is_unchanged(one.path)));
  }

  Result<> compare(MergedPath& one) {
    TRY(merge_.seen.add(worktree_, one.path));
    one.ours = TRY(version_in(worktree_.root(), one.path));
    one.merged = one.theirs;
    if (TRY(is_same(one.path, one.ours, one.theirs))) {
      one.outcome = Outcome::kThere;
    } else if (TRY(is_untouched(one))) {
      one.outcome = Outcome::kTaken;
    }
    return {};
  }

  // The operator's edit of a file that the lane has moved goes with it.
  Result<> blend(MergedPath& one) {
    const auto moved = one.theirs.mode == 0 ? paths_.find(one.other_end) : paths_.end();
    if (moved == paths_.end()) return blend_into(one, one);
    auto& to = moved->second;
    if (to.outcome != Outcome::kTaken || to.ours.mode != 0) return {};
    to.outcome = Outcome::kConflict;
    TRY(blend_into(to, one));
    if (to.outcome != Outcome::kConflict) one.outcome = Outcome::kBlended;
    return {};
  }

  // `from` has the operator's version and the base, and `to` the lane's.
  Result<> blend_into(MergedPath& to, const MergedPath& from) {
    if (!S_ISREG(from.ours.mode) || !S_ISREG(to.theirs.mode)) return {};
    const auto common = TRY(base(from.path));
    if (S_ISLNK(common.mode) || (common.mode == 0 && from.ours.mode != to.theirs.mode)) return {};
    const Version merged{from.ours.mode == common.mode ? to.theirs.mode : from.ours.mode,
                         scratch_ + "/merged"};
    const Strings files{path_join(from.ours.root, from.path),
                        common.mode == 0 ? "/dev/null" : path_join(common.root, from.path),
                        path_join(to.theirs.root, to.path)};
    const auto output = TRY(TRY(Tree::open(merged.root)).create_file(to.path, merged.mode & 0777));
    const auto conflicts = TRY(merge_files(files, output.get()));
    to.can_be_marked = conflicts.has_value();
    if (!conflicts || (*conflicts > 0 && !terms_.markers)) return {};
    to.merged = merged;
    to.outcome = *conflicts > 0 ? Outcome::kMarked : Outcome::kBlended;
    return {};
  }

  // The number of conflicts. Nothing where the files are not text, or too large.
  Result<std::optional<int>> merge_files(const Strings& files, int output) const {
    for (const auto& file : files) {
      struct stat status {};
      if (::stat(file.c_str(), &status) != 0) return fail_errno("cannot read ", file);
      if (std::cmp_greater(status.st_size, kLargestMerged)) return std::nullopt;
    }
    const auto& repository = baseline_.repository();
    const auto git = TRY(
        git::HostGit::open(repository.git_folder, {repository.worktree}, git::HostGit::Obeys::kRepository));
    Strings arguments{"merge-file", "-p", "-L", "yours", "-L", "before the lane", "-L", "the lane's", "--"};
    arguments.insert(arguments.end(), files.begin(), files.end());
    const auto ran = TRY(capture(TRY(git.program({arguments})), {.limit = 4 * kLargestMerged}));
    if (contains(ran.err, "Cannot merge binary")) return std::nullopt;
    if (ran.status > 127) return fail("git cannot merge ", files[0], ": ", trim(ran.err));
    TRY(write_all(output, ran.out));
    return ran.status;
  }

  const evidence::Baseline& baseline_;
  const LandedPaths& landed_;
  const MergeTerms& terms_;
  Tree worktree_;
  std::string scratch_;
  std::map<std::string, MergedPath> paths_;
  Merge merge_;
  int originals_ = 0;
};

}  // namespace

Result<Version> version_in(const std::string& root, const std::string& path) {
  const auto status = root.empty() ? std::nullopt : TRY(TRY(Tree::open(root)).examine(path));
  // Whether a folder can give way to a file depends on what is in it, which `replace_paths` looks at.
  if (!status || S_ISDIR(status->st_mode)) return Version{};
  return Version{evidence::git_mode(evidence::Status::from(*status).type), root};
}

Result<bool> is_same(const std::string& path, const Version& one, const Version& other) {
  if (one.mode != other.mode || one.mode == 0) return one.mode == other.mode;
  const std::array trees{TRY(Tree::open(one.root)), TRY(Tree::open(other.root))};
  if (S_ISLNK(one.mode)) return TRY(trees[0].link_target(path)) == TRY(trees[1].link_target(path));
  const std::array files{TRY(trees[0].open_to_read(path)), TRY(trees[1].open_to_read(path))};
  std::array<std::array<char, std::size_t{64} << 10>, 2> chunks;
  for (;;) {
    std::array<std::string_view, 2> bytes;
    for (std::size_t i = 0; i < 2; ++i) {
      const auto count = ::read(files.at(i).get(), chunks.at(i).data(), chunks.at(i).size());
      if (count < 0) return fail_errno("cannot read ", path);
      bytes.at(i) = {chunks.at(i).data(), static_cast<std::size_t>(count)};
    }
    if (bytes[0] != bytes[1] || bytes[0].empty()) return bytes[0] == bytes[1];
  }
}

Strings Merge::with(MergedPath::Outcome outcome) const {
  Strings found;
  for (const auto& one : paths) {
    if (one.outcome == outcome) found.push_back(one.path);
  }
  return found;
}

Result<Version> write_original(const evidence::Baseline& baseline, const std::string& path, const Tree& to) {
  const auto original = TRY(baseline.original(path));
  if (!original || original->mode == evidence::kSpecialMode) return Version{};
  TRY(baseline.write_content(path,
                             TRY(to.create_file(path, (original->mode & S_IXUSR) != 0 ? 0777 : 0666)).get()));
  if (S_ISLNK(original->mode)) {
    const auto target = TRY(read_file(to.full(path)));
    TRY(remove_tree(to.full(path)));
    TRY(to.create_link(path, target));
  }
  return Version{original->mode, to.root()};
}

Result<Merge> merge(const evidence::Baseline& baseline, const evidence::Overlay& overlay,
                    const std::vector<evidence::Change>& changes, const LandedPaths& landed,
                    const MergeTerms& terms, const std::string& scratch) {
  return Merger(baseline, landed, terms, TRY(Tree::open(baseline.repository().worktree)), scratch)
      .run(overlay, changes);
}

}  // namespace lanekeep::transfer
