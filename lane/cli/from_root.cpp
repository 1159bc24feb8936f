#include "lane/cli/from_root.hpp"

#include "common/git/repository.hpp"
#include "common/host/console.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "evidence/glob.hpp"

namespace lanekeep::cli {
namespace {

std::string without_dots(std::string_view path) {
  auto names = split(path, '/');
  std::erase(names, ".");
  return join(names, "/");
}

// Only a first name that the root has, and the current folder has not, settles it. So does `**`, which is how
// the whole repository is spelled everywhere.
bool could_mean_either(std::string_view typed, const std::string& plain, const std::string& root) {
  if (typed == "**") return false;
  if (plain.empty() || typed == "." || typed.starts_with("./")) return true;
  const auto first = plain.substr(0, plain.find('/'));
  return path_exists(first) || !path_exists(path_join(root, first));
}

}  // namespace

Result<> confirm_meant_from_root(const Arguments& arguments, std::string_view flag, Typed typed,
                                 const std::string& repository) {
  if (!arguments.has(flag)) return {};
  const auto here = current_folder().value_or("");
  const auto found = git::find_repository(here);
  if (!found || found->common_folder != repository) return {};
  const auto& root = found->worktree;
  if (here == root || !is_within(here, root)) return {};
  const auto below = here.substr(root.size() + 1);
  const bool globs = typed == Typed::kGlobs;

  Strings instead;
  for (const auto& value : arguments.all(flag)) {
    const auto plain = globs ? TRY(evidence::normalise_glob(value)) : without_dots(value);
    if (value.starts_with('/') || !could_mean_either(trim(value), plain, root)) continue;
    const auto folder = globs ? evidence::glob_for(below) : below;
    const bool whole = plain.empty() || (globs && plain == "**");
    instead.push_back(concat(flag, ' ', shell_quote(whole ? folder : path_join(folder, plain))));
    console::say(
        concat("WARNING: ", flag, ' ', shell_quote(value), " counts from the repository's root, so it means ",
               whole ? "the whole repository" : path_join(root, plain), ", as ", flag, ' ',
               shell_quote(plain.empty() ? "." : plain), " does there; for ",
               whole ? "this folder" : "the one in this folder", ", write ", instead.back()),
        Tone::kWarning);
  }
  if (instead.empty() || !question::can_ask()) return {};
  if (TRY(question::confirm("Go on, counting from the repository's root?"))) return {};
  return fail("nothing was done; for this folder, write ", join(instead, " "));
}

}  // namespace lanekeep::cli
