// What in a work tree is kept from a lane. In place it is covered; a copy lacks it, and cannot bring it back.
#pragma once

#include <set>

#include "common/wire/boundary.hpp"
#include "evidence/baseline.hpp"
#include "evidence/glob.hpp"

namespace lanekeep::transfer {

// A boundary's `hide` and `show`. Each is a path or, in the work tree and where no file has that very name, a
// glob.
struct Hiding {
  Hiding() = default;
  Hiding(Strings paths) : hide(std::move(paths)) {}  // NOLINT(google-explicit-constructor)
  Hiding(const wire::Boundary& boundary)             // NOLINT(google-explicit-constructor)
      : hide(boundary.hide), show(boundary.show) {}

  // Fails, with the fix, on a glob that is malformed.
  [[nodiscard]] Result<> check(const std::string& worktree) const;

  Strings hide;
  Strings show;
};

// Paths are relative to the work tree.
class HiddenPaths {
 public:
  // What the rules name and what that leads to, the repository's other work trees, and git folders that are
  // not called `.git`, as far as these lie in the baseline's work tree.
  static HiddenPaths of(const evidence::Baseline& baseline, const Hiding& rules);

  // Whether `path` is hidden or lies in a hidden folder. It need not exist.
  [[nodiscard]] bool covers(std::string_view path) const;

  // The hidden paths that do exist, outermost only. All that is below one of them is hidden too.
  using Paths = std::set<std::string, std::less<>>;
  [[nodiscard]] const Paths& existing() const { return existing_; }
  // Those of them that the operator asked to hide.
  [[nodiscard]] Strings asked_for() const;

  // For a guard, which knows no globs and no exceptions. `newer` are paths that the baseline may not have.
  [[nodiscard]] Strings for_guard(const Strings& newer) const;

 private:
  struct Pattern {
    explicit Pattern(const std::string& normalised);
    [[nodiscard]] bool matches(std::string_view path) const;
    // Whether it has the folder's name in it, spelled out.
    [[nodiscard]] bool names(std::string_view folder) const;

    evidence::Glob glob;
    Strings parts;
    std::string needed;  // In the last name of every match. Looking for it is far quicker than matching.
  };
  struct Rules {
    Paths paths;
    std::vector<Pattern> patterns;
  };

  void add(const std::string& given, Rules& rules) const;
  [[nodiscard]] bool fits(const Rules& rules, std::string_view path) const;
  void find_matches(const evidence::Snapshot& snapshot);
  void find_below(const std::string& folder);
  void add_match(const std::string& path);
  bool add_unless_shown(const std::string& path, Paths& to) const;

  std::string worktree_;
  Hiding given_;
  Paths always_;  // No rule shows these.
  Rules hide_, show_;
  Paths wholly_ignored_;
  Paths existing_;
};

}  // namespace lanekeep::transfer
