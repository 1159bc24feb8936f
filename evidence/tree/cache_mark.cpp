#include "evidence/tree/cache_mark.hpp"

#include <algorithm>

#include "evidence/tree/files.hpp"
#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {
namespace {

// From the Cache Directory Tagging Specification.
constexpr std::string_view kCacheSignature = "Signature: 8a477f597d28d172789f06886806bc55";
constexpr std::uint64_t kLongestMark = 4096;

bool ignores_everything(std::string_view text) {
  auto lines = split(without_bom(text), '\n');
  for (auto& line : lines) line.erase(line.find_last_not_of(" \r") + 1);
  return std::ranges::count(lines, "*") > 0 &&
         std::ranges::none_of(lines, [](const std::string& line) { return line.starts_with('!'); });
}

}  // namespace

bool is_marked_as_cache(int root, const std::string& path) {
  auto folder = OpenFolder::open(root, path);
  if (!folder) return false;
  const auto listing = folder->list();
  if (!listing || find_listed(*listing, ".git") != nullptr || looks_bare(*listing)) return false;
  const auto text_of = [&](const std::string& name) {
    const auto* file = find_listed(*listing, name);
    std::string text;
    const bool is_small_file =
        file != nullptr && is_regular(file->status.type) && file->status.stamp.size <= kLongestMark;
    return is_small_file && read_pieces(FileAt{folder->fd(), name, file->status}, append_to(text)) ? text
                                                                                                   : "";
  };
  return ignores_everything(text_of(".gitignore")) &&
         (text_of("CACHEDIR.TAG").starts_with(kCacheSignature) || contains(text_of("pyvenv.cfg"), "home"));
}

}  // namespace lanekeep::evidence
