#include "lane/proof/notes.hpp"

#include "common/sys/path.hpp"
#include "common/sys/units.hpp"

namespace lanekeep::proof {
namespace {

constexpr std::size_t kLongestListing = std::size_t{256} << 20;
constexpr auto kTimeToList = std::chrono::minutes(2);

}  // namespace

Result<Clone> Clone::around(const std::string& folder) {
  const auto is_bare = !path_exists(folder + "/.git") && path_exists(folder + "/HEAD") &&
                       is_folder(folder + "/objects") && is_folder(folder + "/refs");
  const auto repository =
      is_bare ? git::Repository{folder, folder, folder} : TRY(git::find_repository(folder));
  return of(repository, {repository.worktree});
}

Result<Clone> Clone::of(const git::Repository& repository, const Strings& writable) {
  return Clone(TRY(git::HostGit::open(repository.git_folder, writable, git::HostGit::Obeys::kRepository)));
}

Result<std::string> Clone::output(const Strings& arguments, std::string_view input) const {
  // A replacement would let one commit pass for another.
  const Environment variables{{"GIT_NO_REPLACE_OBJECTS", "1"}, {"GIT_ALLOC_LIMIT", "512m"}};
  auto ran = capture(TRY(git_.program({.arguments = arguments, .variables = variables})),
                     {input, kTimeToList, kLongestListing});
  if (!ran) return fail("git ", arguments.front(), ": ", ran.error().message);
  if (ran->status == 0) return std::move(ran->out);
  return fail("git ", arguments.front(),
              " failed: ", ran->err.substr(0, std::min<std::size_t>(ran->err.find('\n'), 500)));
}

Result<std::vector<Result<std::string>>> Clone::read(const Strings& ids, std::size_t longest) const {
  std::vector<Result<std::string>> objects;
  if (ids.empty()) return objects;
  const auto sizes =
      split(TRY(output({"cat-file", "--batch-check=%(objectsize)"}, join(ids, "\n") + '\n')), '\n');
  if (sizes.size() != ids.size()) return fail("git cat-file left an object out");
  std::string wanted;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto size = parse_number(sizes[i]);
    if (!size) {
      objects.emplace_back(fail("is missing from this clone; fetch without a filter"));
    } else if (*size > longest) {
      objects.emplace_back(tl::unexpected(Error{"is over " + format_size(longest), EFBIG}));
    } else {
      objects.emplace_back(std::string(*size, '\0'));
      wanted += ids[i] + '\n';
    }
  }
  // Each comes as its size, a newline, its content and a newline.
  const auto all = TRY(output({"cat-file", "--batch=%(objectsize)"}, wanted));
  std::string_view rest = all;
  for (auto& object : objects) {
    if (!object) continue;
    const auto size = object->size();
    const auto head = concat(size, '\n');
    if (!rest.starts_with(head) || rest.size() <= head.size() + size)
      return fail("git cat-file cut an object short");
    object->assign(rest.substr(head.size(), size));
    rest.remove_prefix(head.size() + size + 1);
  }
  return objects;
}

Result<Notes> list_notes(const Clone& clone) {
  Notes notes;
  // The pattern also fits refs below that name.
  for (const auto& line :
       split(TRY(clone.output({"for-each-ref", "--format=%(refname) %(objectname)", kNotesRef})), '\n')) {
    if (line.starts_with(concat(kNotesRef, ' '))) notes.tip = line.substr(line.find(' ') + 1);
  }
  if (notes.tip.empty()) return notes;
  for (const auto& entry : split(TRY(clone.output({"ls-tree", "-r", "-z", notes.tip})), '\0')) {
    const auto tab = entry.find('\t');  // MODE TYPE ID\tPATH
    const auto fields = split(entry.substr(0, tab), ' ');
    if (tab == std::string::npos || fields.size() != 3 || fields[1] != "blob") continue;
    // A note's path is its commit's id, which git cuts into folders as the notes grow in number.
    auto commit = entry.substr(tab + 1);
    std::erase(commit, '/');
    notes.by_commit[commit] = {entry.substr(tab + 1), fields[2]};
  }
  return notes;
}

}  // namespace lanekeep::proof
