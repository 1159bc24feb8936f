#include "lane/workspace/transfer/hidden_paths.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/snapshot.hpp"

namespace lanekeep::transfer {
namespace {

// `..` is taken by its spelling, as it was typed.
std::string without_dots(std::string_view absolute) {
  Strings names;
  for (auto& name : split(absolute, '/')) {
    if (name == ".." && !names.empty()) names.pop_back();
    if (name != "." && name != "..") names.push_back(std::move(name));
  }
  return "/" + join(names, "/");
}

// Empty unless `path` lies below the work tree's root. A hidden folder above that does not hide the work
// tree.
std::string below(const std::string& worktree, const std::string& path) {
  return path != worktree && is_within(path, worktree) ? path.substr(worktree.size() + 1) : "";
}

// The entry as a glob from the work tree's root; empty if it is a path.
std::string glob_in(const std::string& worktree, const std::string& given) {
  const auto plain = without_dots(path_join(worktree, given));
  auto relative = below(worktree, plain);
  if (relative.find_first_of("*?[") == std::string::npos || path_exists(plain)) return {};
  // A name with a lone bracket in it is no glob, whether or not it exists yet.
  if (relative.find_first_of("*?") == std::string::npos && !evidence::normalise_glob(relative)) return {};
  return "./" + relative;
}

bool is_real_folder(const std::string& path) { return !read_link(path) && is_folder(path); }

// Calls `fits` with each folder above `path` and then with `path`, until it says yes.
bool any_on_the_way(std::string_view path, const auto& fits) {
  for (auto slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    if (fits(path.substr(0, slash))) return true;
  }
  return fits(path);
}

}  // namespace

Result<> Hiding::check(const std::string& worktree) const {
  for (const auto& [verb, entries] : {std::pair{"hide", &hide}, {"show", &show}}) {
    for (const auto& given : *entries) {
      const auto glob = glob_in(worktree, given);
      if (const auto plain = evidence::normalise_glob(glob); !glob.empty() && !plain)
        return fail("cannot ", verb, " that: ", plain.error().message);
    }
  }
  for (const auto& given : show) {
    if (!is_within(without_dots(path_join(worktree, given)), worktree))
      return fail("--show gives back what is hidden in the work tree; for ", given, ", use --read");
  }
  return {};
}

HiddenPaths::Pattern::Pattern(const std::string& normalised)
    : glob(normalised), parts(split(normalised, '/')) {
  auto last = parts.back().substr(0, parts.back().find('['));
  std::ranges::replace(last, '?', '*');
  for (auto& piece : split(last, '*')) {
    if (piece.size() > needed.size() && !contains(normalised, "[")) needed = std::move(piece);
  }
  if (contains(parts.back(), "**")) needed.clear();
}

bool HiddenPaths::Pattern::matches(std::string_view path) const {
  return contains(path.substr(path.rfind('/') + 1), needed) && glob.matches(path);
}

bool HiddenPaths::Pattern::names(std::string_view folder) const {
  return std::ranges::count(parts, name_of(folder)) > 0;
}

HiddenPaths HiddenPaths::of(const evidence::Baseline& baseline, const Hiding& rules) {
  HiddenPaths found;
  found.given_ = rules;
  const auto& worktree = found.worktree_ = baseline.repository().worktree;
  for (const auto& scope : baseline.snapshot().scopes) {
    const auto& inner = scope.checkout.repository;
    for (const auto& path : {inner.git_folder, inner.common_folder})
      found.always_.insert(below(worktree, path));
    if (inner.common_folder == baseline.repository().common_folder)
      found.always_.insert(below(worktree, inner.worktree));
  }
  found.always_.erase("");
  found.existing_ = found.always_;

  for (const auto& given : rules.hide) found.add(given, found.hide_);
  for (const auto& given : rules.show) found.add(given, found.show_);
  if (!found.hide_.patterns.empty()) found.find_matches(baseline.snapshot());
  for (const auto& path : found.hide_.paths) {
    const bool is_outermost =
        !any_on_the_way(path, [&](std::string_view above) { return found.existing_.contains(above); });
    const bool exists = path_exists(path_join(worktree, path)) || baseline.had_folder(path) ||
                        baseline.original(path).value_or(std::nullopt);
    if (is_outermost && exists) found.add_unless_shown(path, found.existing_);
  }
  return found;
}

void HiddenPaths::add(const std::string& given, Rules& rules) const {
  if (const auto glob = evidence::normalise_glob(glob_in(worktree_, given))) {
    rules.patterns.emplace_back(*glob);
    return;
  }
  const auto typed = path_join(worktree_, given);
  const auto plain = without_dots(typed);
  const auto itself = path_join(resolve_path(parent_of(plain)).value_or(parent_of(plain)), name_of(plain));
  for (const auto& path : {itself, resolve_path(typed).value_or(itself)}) {
    if (auto relative = below(worktree_, path); !relative.empty()) rules.paths.insert(std::move(relative));
  }
}

bool HiddenPaths::fits(const Rules& rules, std::string_view path) const {
  std::string_view ignored;  // The wholly ignored folder that the way has led into.
  return any_on_the_way(path, [&](std::string_view part) {
    const bool found =
        rules.paths.contains(part) || std::ranges::any_of(rules.patterns, [&](const Pattern& one) {
          return (ignored.empty() || &rules == &show_ || one.names(ignored)) && one.matches(part);
        });
    if (ignored.empty() && wholly_ignored_.contains(part)) ignored = part;
    return found;
  });
}

bool HiddenPaths::covers(std::string_view path) const {
  return any_on_the_way(path, [&](std::string_view part) { return always_.contains(part); }) ||
         (fits(hide_, path) && !fits(show_, path));
}

void HiddenPaths::find_matches(const evidence::Snapshot& snapshot) {
  using evidence::Folder;
  const auto is_wholly_ignored = [](const Folder& folder) {
    return folder.has(Folder::kNotEntered) || folder.has(Folder::kSmall);
  };
  for (const auto& folder : snapshot.folders) {
    if (is_wholly_ignored(folder)) {
      if (!is_wholly_ignored(*snapshot.folder(evidence::folder_of(folder.path))))
        wholly_ignored_.emplace(folder.path);
      continue;
    }
    for (const auto& entry : folder.entries().value_or(std::vector<evidence::Entry>())) {
      const auto is_match = [&](const Pattern& one) {
        return contains(entry.name, one.needed) && one.matches(path_join(folder.path, entry.name));
      };
      if (std::ranges::any_of(hide_.patterns, is_match)) add_match(path_join(folder.path, entry.name));
    }
  }
  for (const auto& folder : wholly_ignored_) {
    if (std::ranges::any_of(hide_.patterns, [&](const Pattern& one) { return one.names(folder); }))
      find_below(folder);
  }
}

// A folder that cannot be searched is hidden whole.
void HiddenPaths::find_below(const std::string& folder) {
  const auto names = list_folder(path_join(worktree_, folder));
  if (!names) return add_match(folder);
  for (const auto& name : *names) {
    const auto path = path_join(folder, name);
    if (fits(hide_, path)) {
      add_match(path);
    } else if (is_real_folder(path_join(worktree_, path))) {
      find_below(path);
    }
  }
}

// As with a path that was named, what a symlink leads to is hidden with it.
void HiddenPaths::add_match(const std::string& path) {
  if (fits(show_, path)) return;
  hide_.paths.insert(path);
  const auto target = below(worktree_, real_path(path_join(worktree_, path)).value_or(worktree_));
  if (!target.empty()) hide_.paths.insert(target);
}

// False if something at or below `path` is shown. The rest is then added piece by piece.
bool HiddenPaths::add_unless_shown(const std::string& path, Paths& to) const {
  if (fits(show_, path)) return false;
  const auto full = path_join(worktree_, path);
  Paths pieces;
  bool whole = true;
  if (!given_.show.empty() && is_real_folder(full)) {
    for (const auto& name : list_folder(full).value_or(Strings{}))
      whole = add_unless_shown(path_join(path, name), pieces) && whole;
  }
  if (whole) pieces = {path};
  to.merge(pieces);
  return whole;
}

Strings HiddenPaths::asked_for() const {
  Strings paths;
  std::ranges::set_difference(existing_, always_, std::back_inserter(paths));
  return paths;
}

Strings HiddenPaths::for_guard(const Strings& newer) const {
  Strings paths;
  for (const auto& given : given_.hide) {
    auto path = path_join(worktree_, given);
    const auto relative = below(worktree_, without_dots(path));
    const bool stands =
        relative.empty() || given_.show.empty() || (read_link(path) && !fits(show_, relative));
    if (stands && glob_in(worktree_, given).empty()) paths.push_back(std::move(path));
  }
  auto matches = asked_for();
  std::ranges::copy_if(newer, std::back_inserter(matches), [&](const std::string& path) {
    return fits(hide_, path) && !fits(show_, path) && path_exists(path_join(worktree_, path));
  });
  for (const auto& match : matches) {
    // Its target has an entry of its own, or is not the work tree's to hide.
    auto path = path_join(worktree_, match);
    // The guard takes a wildcard in a path that is not there for a mistake.
    const bool can_cover =
        !read_link(path) && (path_exists(path) || path.find_first_of("*?") == std::string::npos);
    if (can_cover && std::ranges::count(paths, path) == 0) paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace lanekeep::transfer
