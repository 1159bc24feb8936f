#include "evidence/git/boundary.hpp"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "common/secrets/mask.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/symlinks.hpp"
#include "evidence/git/plumbing.hpp"
#include "evidence/git/siblings.hpp"
#include "evidence/git/trees.hpp"

namespace lanekeep::evidence {
namespace {

struct Difference {
  std::string key;
  std::string value;  // Now.
  std::string_view how;
};

std::vector<Difference> differences(const Table& before, const Table& now) {
  std::vector<Difference> found;
  for (const auto& [key, value] : now) {
    const auto was = before.find(key);
    if (was == before.end() || was->second != value)
      found.push_back({key, value, was == before.end() ? "created" : "moved"});
  }
  for (const auto& [key, value] : before) {
    if (!now.contains(key)) found.push_back({key, "", "deleted"});
  }
  return found;
}

// A work tree that is being added or removed can be seen with this file missing, or still empty. Without it,
// though, git would obey a config file beside it.
bool is_usual_commondir(const std::string& path) {
  if (!path.ends_with("/commondir") || path_exists(path_join(parent_of(path), "config"))) return false;
  const auto text = read_file(path, 16);
  return text ? text->empty() || *text == "../..\n" : text.error().code == ENOENT;
}

std::string the_first_few(const Strings& names) {
  constexpr std::size_t kFew = 8;
  return names.size() <= kFew ? join(names, ", ")
                              : join({names.begin(), names.begin() + kFew}, ", ") + ", ...";
}

// Which of git's files the lane could have written, directly or at the end of a symlink.
class LanesReach {
 public:
  LanesReach(const git::Repository& outermost, const CompareOptions& options)
      : outermost_(outermost), writable_(options.git_held_but_for) {
    if (writable_) writable_->push_back(outermost.worktree);
  }

  [[nodiscard]] bool covers(const std::string& path) const {
    if (!writable_) return true;
    return std::ranges::any_of(way_to(path), [&](const std::string& step) {
      const auto holds_it = [&](const std::string& folder) { return is_within(step, folder); };
      return !holds_it(outermost_.common_folder) && !holds_it(outermost_.git_folder) &&
             std::ranges::any_of(*writable_, holds_it);
    });
  }

  // A nested repository's own git folder is in the work tree, and so is the lane's.
  [[nodiscard]] bool covers_refs_or_index(const Checkout& checkout) const {
    constexpr std::array kNames{"HEAD",         "index",    "packed-refs", "refs/heads", "refs/tags",
                                "refs/remotes", "reftable", "logs",        "worktrees"};
    return std::ranges::any_of(kNames, [&](const char* name) {
      return covers(checkout.own(name)) || covers(checkout.shared(name));
    });
  }

 private:
  const git::Repository& outermost_;
  std::optional<Strings> writable_;
};

class BoundaryCheck {
 public:
  BoundaryCheck(const Checkout& checkout, const GitState& before, const GitState& now,
                const CompareOptions& options, const LanesReach& reach)
      : checkout_(checkout),
        reach_(reach),
        before_(before),
        now_(now),
        options_(options),
        siblings_(checkout, before, now, options) {}

  Result<> run() {
    if (now_.head.id != before_.head.id) reasons.emplace_back(kHeadChanged);
    if (now_.head.ref != before_.head.ref) reasons.emplace_back(kRefChanged);
    head_accounted_for_ = !reasons.empty();
    TRY(check_index());
    check_refs();
    TRY(check_reflogs());
    check_worktrees();
    if (!reach_.covers_refs_or_index(checkout_)) {
      operators = std::exchange(reasons, {});
      unexplained_.clear();
    }
    check_files();
    return check_objects();
  }

  // Whether a ref that nothing explains is in the middle of a move, which a second look may explain.
  [[nodiscard]] bool caught_a_sibling_midway() const {
    if (unexplained_.empty() || now_.siblings.empty()) return false;
    const auto locked = [&](const std::string& ref) { return path_exists(checkout_.shared(ref + ".lock")); };
    if (std::any_of(unexplained_.begin(), unexplained_.end(), locked)) return true;
    const auto again = differences(now_.refs, read_refs(checkout_).value_or(now_.refs));
    return std::any_of(again.begin(), again.end(),
                       [&](const Difference& ref) { return unexplained_.contains(ref.key); });
  }

  Strings reasons;
  Strings excused;
  Strings operators;  // What the lane cannot have done.

 private:
  Result<> check_index() {
    const auto file = TRY(status_at(AT_FDCWD, checkout_.own("index")));
    if (file && file->stamp == before_.index.stamp && !options_.rehash) return {};
    const auto index = TRY(Index::read(checkout_.repository.git_folder, checkout_.hash));
    const auto now = IndexState::of(index, 0);
    if (now.entries != before_.index.entries) {
      reasons.emplace_back(kIndexStaged);
    } else if (now.cached_trees != before_.index.cached_trees &&
               !cached_trees_are_true(index, checkout_.hash)) {
      reasons.emplace_back("index has cached trees that differ from its entries");
    }
    if (now.flags != before_.index.flags) reasons.emplace_back("index flags changed");
    return {};
  }

  void check_refs() {
    for (const auto& [ref, value, how] : differences(before_.refs, now_.refs)) {
      moved_.insert(ref);
      // Such a branch is there before its work tree, and stays after it.
      const bool of_another_lane = options_.other_lanes && ref.starts_with(kLaneBranches) &&
                                   ref != before_.head.ref && ref != now_.head.ref;
      // FETCH_HEAD lists the latest fetch alone, so a tag from an earlier one leaves no trace.
      const bool fetched_earlier = options_.other_lanes && ref.starts_with("refs/tags/") &&
                                   !before_.refs.contains(ref) && siblings_.only_they_fetched();
      if (of_another_lane || fetched_earlier || siblings_.explains(ref, value)) {
        excused.push_back(ref);
      } else if (ref != before_.head.ref || !head_accounted_for_) {
        reasons.push_back(concat("ref ", ref, ' ', how));
        unexplained_.insert(ref);
      }
    }
  }

  // These show what was done and then undone.
  Result<> check_reflogs() {
    for (const auto& [ref, mark] : before_.logs) {
      const bool of_head = ref != "refs/stash";
      if (moved_.contains(ref) || (of_head && head_accounted_for_)) continue;
      const auto now = now_.logs.find(ref);
      if (now != now_.logs.end() && now->second == mark) continue;
      const auto log = TRY(read_reflog(checkout_, ref));
      const auto gained = mark.gained_in(log);
      if (gained && gained->empty() && of_head) continue;  // Old entries expired; a stash's never do.
      head_accounted_for_ = head_accounted_for_ || of_head;
      if (!gained || gained->empty()) {
        reasons.push_back(concat("reflog of ", ref, " rewritten"));
        continue;
      }
      const auto entries = reflog_entries(*gained);
      reasons.push_back(
          concat("reflog shows that ", ref, " was moved or reset ", count_of(entries.size(), "time"), " (",
                 secrets::mask_credentials(entries[0].message.substr(0, 1024)).substr(0, 80), ')'));
    }
    return {};
  }

  // A repack removes files too, so git is asked whether anything was lost.
  Result<> check_objects() {
    const auto& now = now_.object_files;
    if (now_.head.id != before_.head.id || now_.head.id.empty() ||
        std::includes(now.begin(), now.end(), before_.object_files.begin(), before_.object_files.end()))
      return {};
    const auto asked = TRY(plumbing_program(checkout_, {"cat-file", "-e", now_.head.id + "^{tree}"}));
    if (TRY(capture(asked, {.timeout = std::chrono::seconds(60)})).status != 0)
      reasons.emplace_back("objects of HEAD are gone");
    return {};
  }

  void check_worktrees() {
    const auto report = [&](const GitState& one, const GitState& other, std::string_view how) {
      for (const auto& [folder, sibling] : one.siblings) {
        if (other.siblings.contains(folder)) continue;
        (options_.other_lanes ? excused : reasons)
            .push_back(concat("linked work tree ", name_of(folder), ' ', how));
      }
    };
    report(now_, before_, "added");
    report(before_, now_, "removed");
  }

  [[nodiscard]] bool could_write(std::string_view what, std::string_view name) const {
    if (what == ".git pointer" || before_.files.contains(concat(kHardLinked, '\t', name))) return true;
    if (name.starts_with('/')) return reach_.covers(std::string(name));
    if (constexpr std::string_view kOwn = "this work tree's "; name.starts_with(kOwn))
      name.remove_prefix(kOwn.size());
    return reach_.covers(checkout_.own(name)) || reach_.covers(checkout_.shared(name));
  }

  void check_files() {
    std::map<std::string, Strings> lanes, others;
    for (const auto& difference : differences(before_.files, now_.files)) {
      std::string_view name = difference.key;
      const auto what = take_until(name, '\t');
      if (what == kHardLinked) continue;
      if (what == "sibling" &&
          before_.siblings.contains(parent_of(name)) != now_.siblings.contains(parent_of(name))) {
        continue;
      }
      if (what == "sibling" && options_.other_lanes && is_usual_commondir(std::string(name))) continue;
      (could_write(what, name) ? lanes : others)[std::string(what == "sibling" ? "config" : what)]
          .emplace_back(name);
    }
    describe_files(lanes, reasons);
    describe_files(others, operators);
  }

  void describe_files(const std::map<std::string, Strings>& changed, Strings& words) const {
    const auto under_way = operations_in(now_);
    for (const auto& [what, names] : changed) {
      if (what == "ORIG_HEAD" && head_accounted_for_) continue;
      if (what == "shallow" && siblings_.only_they_fetched()) continue;
      if (what.starts_with("a ")) {
        const bool going = std::find(under_way.begin(), under_way.end(), what) != under_way.end();
        words.push_back(what + (going ? " is under way" : " that was under way has been ended"));
        continue;
      }

      words.push_back(
          concat(what, " changed", names == Strings{what} ? "" : " (" + the_first_few(names) + ")"));
    }
  }

  const Checkout& checkout_;
  const LanesReach& reach_;
  const GitState& before_;
  const GitState& now_;
  const CompareOptions& options_;
  SiblingWork siblings_;
  std::set<std::string> moved_;
  std::set<std::string> unexplained_;
  bool head_accounted_for_ = false;  // One move of HEAD shows in several places, and is one reason.
};

}  // namespace

std::string reason_in(std::string_view root, std::string_view reason) {
  return root.empty() ? std::string(reason) : concat("submodule ", root, ": ", reason);
}

Result<> check_boundary(const git::Repository& outermost, const Checkout& checkout, const GitState& before,
                        std::string_view root, const CompareOptions& options, Findings& findings) {
  if (!path_exists(checkout.own("HEAD"))) {
    const bool moved = dot_git_is_replaced(checkout, before);
    if (!moved && root.empty())
      return fail(checkout.repository.git_folder, " is gone, or has lost its HEAD; restore it");
    findings.git_reasons.push_back(
        reason_in(root, moved ? ".git pointer changed" : "its git folder is gone"));
    return {};
  }
  const LanesReach reach(outermost, options);
  for (int looks_left = 20;; --looks_left) {
    const auto now = TRY(read_git_state(checkout));
    BoundaryCheck check(checkout, before, now, options, reach);
    TRY(check.run());
    if (looks_left > 0 && check.caught_a_sibling_midway()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(25));
      continue;
    }
    for (const auto& reason : check.reasons) findings.git_reasons.push_back(reason_in(root, reason));
    if (!check.operators.empty()) {
      findings.notes.push_back("INFO: " +
                               reason_in(root, "git was used beside the lane, which could not write there: " +
                                                   the_first_few(check.operators)));
    }
    if (!check.excused.empty()) {
      findings.notes.push_back(
          "INFO: " + reason_in(root, "put down to other work trees: " + the_first_few(check.excused)));
    }
    return {};
  }
}

}  // namespace lanekeep::evidence
