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

std::string some_of(const Strings& paths) {
  constexpr std::ptrdiff_t kMostNamed = 20;
  const auto named = std::min(std::ssize(paths), kMostNamed);
  const auto text = join(Strings(paths.begin(), paths.begin() + named), ", ");
  return named == std::ssize(paths) ? text : concat(text, " and ", std::ssize(paths) - named, " more");
}

}  // namespace lanekeep::transfer
