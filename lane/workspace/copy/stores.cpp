#include "lane/workspace/copy/stores.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "common/git/config.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/snapshot.hpp"
#include "evidence/tree/walk.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/git_settings.hpp"

namespace lanekeep::workspace {
namespace {

// Git's other files there describe one particular set of packs, or are being written.
bool is_object_file(const std::string& name) {
  return git::fits_any("pack-*.pack pack-*.idx pack-*.promisor loose-*.pack loose-*.idx", name) ||
         name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Across file systems, and for another user's file, it takes a copy.
Result<> copy_object(int from, const std::string& name, const std::string& to) {
  const UniqueFd source(::openat(from, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!source) return fail_errno("cannot read the object ", name);
  const auto draft = to + "/draft", path = path_join(to, name);
  TRY(remove_tree(draft));
  TRY(transfer::copy_bytes(source.get(), TRY(open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0444)).get(),
                           path));
  if (::rename(draft.c_str(), path.c_str()) != 0) return fail_errno("cannot write ", path);
  return {};
}

// Fails with ENOENT if a file went away meanwhile.
Result<> link_folder(const std::string& from, const std::string& to, int depth) {
  const auto source = TRY(open_file(from, O_RDONLY | O_DIRECTORY));
  TRY(make_folders(to));
  const auto target = TRY(open_file(to, O_RDONLY | O_DIRECTORY));
  for (const auto& name : TRY(list_folder(from))) {
    if (!is_object_file(name)) continue;
    struct stat status {};
    if (::fstatat(source.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      return fail_errno("cannot read ", from, '/', name);
    if (S_ISDIR(status.st_mode) && depth > 0)
      TRY(link_folder(path_join(from, name), path_join(to, name), depth - 1));
    if (!S_ISREG(status.st_mode) || ::linkat(source.get(), name.c_str(), target.get(), name.c_str(), 0) == 0)
      continue;
    if (!path_exists(path_join(to, name))) TRY(copy_object(source.get(), name, to));
  }
  return {};
}

// Git writes a new pack before it removes what that replaces, so a pass in which nothing went away has it
// all.
Result<> link_objects(const std::string& from, const std::string& to) {
  constexpr int kMostPasses = 10;
  for (int pass = 1;; ++pass) {
    const auto packs = list_folder(from + "/pack").value_or(Strings{});
    auto linked = link_folder(from, to, 2);
    if (linked && !packs.empty()) linked = link_folder(from + "/pack", to + "/pack", 0);
    if (!linked && linked.error().code != ENOENT) return linked;
    if (linked && packs == list_folder(from + "/pack").value_or(Strings{})) return {};
    if (pass == kMostPasses) return fail("git keeps changing ", from, "; try again when it has finished");
  }
}

Result<> link_with_alternates(const std::string& objects, const std::string& to, int depth) {
  if (!is_folder(objects)) return {};
  TRY(link_objects(objects, to));
  for (const auto& line : split(read_file(objects + "/info/alternates").value_or(""), '\n')) {
    if (depth > 0 && !line.starts_with('#'))
      TRY(link_with_alternates(path_join(objects, line), to, depth - 1));
  }
  return {};
}

Result<> fill_store(const evidence::Checkout& checkout, bool is_trusted, const std::string& store) {
  constexpr int kDeepestAlternate = 5;  // As in git.
  for (const auto* name : {"/refs", "/objects/pack"}) TRY(make_folders(store + name));
  const auto format = checkout.hash == evidence::HashKind::kSha1 ? "sha1" : "sha256";
  TRY(write_file(store + "/config",
                 git::format_config(transfer::format_settings({{"extensions.objectformat", format}}))));
  TRY(write_file(store + "/HEAD", "ref: refs/heads/none\n"));

  const auto objects = checkout.shared("objects"), large = checkout.lfs_folder + "/objects";
  // An earlier lane may have made this repository, to be shown some other one's objects.
  if (!is_trusted && (real_path(objects) != objects || read_link(objects + "/pack"))) return {};
  TRY(link_with_alternates(objects, store + "/objects", is_trusted ? kDeepestAlternate : 0));
  return is_trusted && is_folder(large) ? link_objects(large, store + "/lfs/objects") : Result<>();
}

}  // namespace

bool is_of_the_work_tree(const git::Repository& inner, const git::Repository& outermost) {
  return is_within(inner.common_folder, outermost.worktree) ||
         is_within(inner.common_folder, outermost.common_folder);
}

Result<> store_objects(const evidence::Baseline& baseline, const std::string& folder,
                       const std::string& earlier) {
  const auto& outermost = baseline.repository();
  for (const auto& scope : baseline.snapshot().scopes) {
    const auto& repository = scope.checkout.repository;
    if (!is_of_the_work_tree(repository, outermost)) continue;
    // Another work tree of the same repository is hidden.
    if (!scope.root.empty() && repository.common_folder == outermost.common_folder) continue;
    const auto name = evidence::name_of_store(scope.root);
    const auto store = path_join(evidence::stores_in(folder), name);
    TRY(fill_store(scope.checkout, is_within(repository.common_folder, outermost.common_folder), store));
    // A private git folder may still refer to them.
    for (const auto* part : {"/objects", "/lfs/objects"}) {
      const auto before = path_join(evidence::stores_in(earlier), name) + part;
      if (is_folder(before)) TRY(link_objects(before, store + part));
    }
  }
  return {};
}

}  // namespace lanekeep::workspace
