#include "lane/workspace/transfer/path_rules.hpp"

#include <algorithm>
#include <array>

#include "common/sys/path.hpp"

namespace lanekeep::transfer {
namespace {

// HFS+ leaves these out when it compares names: U+200C to U+200F, U+202A to U+202E, U+206A to U+206F, U+FEFF.
struct Unseen {
  std::string_view lead;
  unsigned char first;
  unsigned char last;
};
constexpr std::array kUnseenByHfs{Unseen{"\xe2\x80", 0x8c, 0x8f}, Unseen{"\xe2\x80", 0xaa, 0xae},
                                  Unseen{"\xe2\x81", 0xaa, 0xaf}, Unseen{"\xef\xbb", 0xbf, 0xbf}};

std::string as_hfs_sees(std::string_view name) {
  std::string seen;
  while (!name.empty()) {
    const bool unseen = name.size() >= 3 && std::ranges::any_of(kUnseenByHfs, [&](const Unseen& range) {
                          const auto last = static_cast<unsigned char>(name[2]);
                          return name.starts_with(range.lead) && last >= range.first && last <= range.last;
                        });
    if (!unseen) seen += name[0];
    name.remove_prefix(unseen ? 3 : 1);
  }
  return seen;
}

// `..` is taken by its spelling, as it was typed.
std::string without_dots(std::string_view absolute) {
  Strings names;
  for (auto& name : split(absolute, '/')) {
    if (name == ".." && !names.empty()) names.pop_back();
    if (name != "." && name != "..") names.push_back(std::move(name));
  }
  return "/" + join(names, "/");
}

}  // namespace

bool spells_dot_git(std::string_view name) {
  // On NTFS a backslash parts names, a colon starts a stream's name, dots and spaces at the end do not
  // count, and `git~1` is the short name.
  return std::ranges::any_of(split(to_lower(as_hfs_sees(name)), '\\'), [](std::string part) {
    part.resize(std::min(part.size(), part.find(':')));
    part.resize(part.find_last_not_of(". ") + 1);
    return part == ".git" || part == "git~1";
  });
}

std::optional<std::string_view> shape_fault(std::string_view path) {
  static const auto long_path = concat("is too long a path; the limit is ", kLongestPath, " bytes");
  static const auto long_name = concat("has too long a name in it; the limit is ", kLongestName, " bytes");
  if (path.starts_with('/')) return "is an absolute path";
  if (path.size() > kLongestPath) return long_path;
  if (path.empty() || path.ends_with('/') || contains(path, "//")) return "has an empty name in it";
  for (const auto& name : split(path, '/')) {
    if (name == "..") return "has `..` in it";
    if (name == ".") return "has `.` in it";
    if (name.size() > kLongestName) return long_name;
  }
  return std::nullopt;
}

std::optional<std::string_view> path_fault(std::string_view path) {
  if (const auto fault = shape_fault(path)) return fault;
  if (std::ranges::any_of(split(path, '/'), spells_dot_git)) return "is under `.git`";
  return std::nullopt;
}

HiddenPaths HiddenPaths::of(const evidence::Baseline& baseline, Strings hidden) {
  const auto& worktree = baseline.repository().worktree;
  for (const auto& scope : baseline.ignore_scopes()) {
    const auto inner =
        scope.root.empty() ? baseline.repository() : git::repository_at(path_join(worktree, scope.root));
    if (!inner) continue;
    hidden.insert(hidden.end(), {inner->git_folder, inner->common_folder});
    if (inner->common_folder == baseline.repository().common_folder) hidden.push_back(inner->worktree);
  }

  HiddenPaths found;
  for (const auto& given : hidden) {
    const auto typed = path_join(worktree, given);
    const auto plain = without_dots(typed);
    const auto itself = path_join(resolve_path(parent_of(plain)).value_or(parent_of(plain)), name_of(plain));
    for (const auto& path : {itself, resolve_path(typed).value_or(itself)}) {
      // A hidden folder above the work tree does not hide the work tree, in place or here.
      if (path != worktree && is_within(path, worktree))
        found.paths_.push_back(path.substr(worktree.size() + 1));
    }
  }
  return found;
}

bool HiddenPaths::covers(std::string_view path) const {
  return std::ranges::any_of(paths_, [&](const std::string& hidden) { return is_within(path, hidden); });
}

std::string some_of(const Strings& paths) {
  constexpr std::ptrdiff_t kMostNamed = 20;
  const auto named = std::min(std::ssize(paths), kMostNamed);
  const auto text = join(Strings(paths.begin(), paths.begin() + named), ", ");
  return named == std::ssize(paths) ? text : concat(text, " and ", std::ssize(paths) - named, " more");
}

}  // namespace lanekeep::transfer
