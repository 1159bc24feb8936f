#include "lane/workspace/carry.hpp"

#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::workspace {

Result<Strings> paths_to_carry(const std::string& from, const Strings& wanted,
                               const evidence::Baseline& baseline) {
  if (wanted.empty()) return Strings{};
  const auto origin = TRY(transfer::Tree::open(from));
  Strings paths;
  for (const auto& path : wanted) {
    const auto status = TRY(origin.examine(path));
    if (!status) continue;
    // A rule such as `node_modules/` matches only a folder, which a new work tree does not have yet.
    if (!baseline.ignores(path) && !(S_ISDIR(status->st_mode) && baseline.ignores(path + "/.carried"))) {
      return fail("carry names ", path,
                  ", which git does not ignore; add it to .gitignore, or take it out of carry");
    }
    paths.push_back(path);
  }
  return paths;
}

Result<> carry_over(const std::string& from, const std::string& to, const Strings& paths) {
  const auto origin = TRY(transfer::Tree::open(from));
  const auto tree = TRY(transfer::Tree::open(to));
  for (const auto& path : paths) {
    TRY(tree.make_place(path));
    if (TRY(tree.examine(path))) continue;
    const auto copied = transfer::copy_apart(origin, tree, path);
    if (!copied) return fail("cannot carry ", path, ": ", copied.error().message);
  }
  return {};
}

}  // namespace lanekeep::workspace
