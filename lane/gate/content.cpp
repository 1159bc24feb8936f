#include "lane/gate/content.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>
#include <utility>

#include <future>
#include "common/host/digest.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/tree/snapshot.hpp"
#include "evidence/tree/walk.hpp"
#include "evidence/verdict.hpp"
#include "lane/gate/blob_pack.hpp"
#include "lane/record/record.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::gate {
namespace {

using transfer::Tree;

// The manifest only says where to look. The patch's digest vouches for what is found there.
Result<std::set<std::string>> judged_paths(const registry::Lane& lane) {
  const auto findings = TRY(evidence::decode_findings(TRY(record::read_manifest(lane.files()))));
  std::set<std::string> paths;
  for (const auto& change : findings.changes) {
    paths.insert(change.path);
    if (!change.old_path.empty()) paths.insert(change.old_path);
  }
  return paths;
}

// False where `from` has no file at `path`.
Result<bool> copy_file(const Tree& from, const Tree& to, const std::string& path) {
  const auto status = TRY(from.examine(path));
  if (!status || S_ISDIR(status->st_mode)) return false;
  if (S_ISLNK(status->st_mode)) {
    TRY(to.create_link(path, TRY(from.link_target(path))));
    return true;
  }
  if (!S_ISREG(status->st_mode)) return fail(path, " is a pipe or a socket, which git cannot hold");
  const auto source = TRY(from.open_to_read(path));
  const auto copy = TRY(to.create_file(path, (status->st_mode & S_IXUSR) != 0 ? 0700 : 0600));
  TRY(for_each_piece(source.get(), path,
                     [&](std::string_view piece) { return write_all(copy.get(), piece); }));
  return true;
}

Result<> copy_original(const evidence::Baseline& baseline, const std::string& path, std::uint32_t mode,
                       const Tree& to) {
  const auto file = TRY(to.create_file(path, (mode & S_IXUSR) != 0 ? 0700 : 0600));
  TRY(baseline.write_content(path, file.get()));
  if (!S_ISLNK(mode)) return {};
  const auto target = TRY(read_file(to.full(path)));
  TRY(remove_tree(to.full(path)));
  return to.create_link(path, target);
}

// ", first at PATH" for the file of `recorded` in whose part the two patches first differ.
Result<std::string> first_difference(const std::string& recorded, const std::string& remade) {
  constexpr std::string_view kHeader = "diff --git a/";
  constexpr std::size_t kLongestHeader = 10'000;
  const auto one = TRY(open_file(recorded, O_RDONLY));
  const auto other = TRY(open_file(remade, O_RDONLY));
  std::string theirs, line, header;
  bool differs = false, done = false;
  TRY(for_each_piece(one.get(), recorded, [&](std::string_view piece) -> Result<> {
    if (done) return {};
    theirs.resize(piece.size());
    const auto count = ::read(other.get(), theirs.data(), theirs.size());
    if (count < 0) return fail_errno("cannot read ", remade);
    for (std::size_t i = 0; i < piece.size() && !done; ++i) {
      differs = differs || std::cmp_greater_equal(i, count) || piece[i] != theirs[i];
      if (piece[i] != '\n') {
        if (line.size() < kLongestHeader) line += piece[i];
        continue;
      }
      if (line.starts_with("diff --git ")) header = line;
      line.clear();
      done = differs;
    }
    return {};
  }));
  if (!header.starts_with(kHeader)) return std::string();
  return ", first at " + header.substr(kHeader.size(), header.find(" b/") - kHeader.size());
}

Result<> check_same_patch(const Git& git, const registry::Lane& lane, const evidence::Baseline& baseline,
                          const std::vector<evidence::Change>& changes, const std::string& root,
                          const std::string& digest) {
  const auto recorded = lane.files().patch();
  if (TRY(sha256_of_file(recorded)) != digest)
    return fail(recorded, " is not the patch that the audit log records");
  const auto remade = TRY(git.new_folder()) + "/patch";
  const auto file = TRY(open_file(remade, O_WRONLY | O_CREAT));
  TRY(baseline.write_patch(changes, root, file.get()));
  if (TRY(sha256_of_file(remade)) == digest) return {};
  return fail("the files have changed since they were checked", TRY(first_difference(recorded, remade)),
              "; put them back, or have them judged again with `lane resume ", lane.name,
              " --adopt -- true`");
}

}  // namespace

Result<> check_committable(const std::set<std::string>& paths, const evidence::Baseline& baseline) {
  const auto scopes = baseline.ignore_scopes();
  for (const auto& path : paths) {
    if (const auto fault = transfer::path_fault(path)) return fail(path, " cannot be committed: ", *fault);
    if (baseline.ignores(path)) return fail(path, " is ignored by git, so it cannot be committed");
    for (const auto& scope : scopes) {
      if (!scope.root.empty() && is_within(path, scope.root)) {
        return fail(path, " belongs to the repository in ", scope.root,
                    ", and one commit cannot hold both; commit it there by hand");
      }
    }
  }
  return {};
}

Result<Content> copy_checked_content(const Git& git, const registry::Lane& lane,
                                     const evidence::Baseline& baseline, const Claim& claim) {
  const auto changed = TRY(judged_paths(lane));
  if (changed.empty()) return fail(lane.name, " changed nothing, so there is nothing to commit");
  auto paths = changed;
  paths.insert(claim.accepted.begin(), claim.accepted.end());
  TRY(check_committable(paths, baseline));

  Content content{{changed.begin(), changed.end()},
                  {paths.begin(), paths.end()},
                  TRY(git.new_folder()),
                  TRY(git.new_folder())};
  const auto source = TRY(Tree::open(claim.source));
  const auto worktree = TRY(Tree::open(baseline.repository().worktree));
  const auto before = TRY(Tree::open(content.before));
  const auto after = TRY(Tree::open(content.after));
  evidence::Overlay overlay{.root = content.after, .by_products = false};  // The verdict has left those out.
  std::mutex mutex;
  TRY(evidence::in_slices(content.paths.size(), evidence::kFilesInASlice, [&](std::size_t i) -> Result<> {
    const auto& path = content.paths[i];
    if (TRY(copy_file(changed.contains(path) ? source : worktree, after, path))) return {};
    const std::lock_guard lock(mutex);
    overlay.deleted.push_back(path);
    return {};
  }));
  std::ranges::sort(overlay.deleted);
  // Meanwhile. With few files, or where no thread can start, it runs when it is waited for.
  const auto manner =
      paths.size() < kFewestInAPack ? std::launch::deferred : std::launch::async | std::launch::deferred;
  auto packed = std::async(manner, pack_blobs, std::cref(git),
                           baseline.snapshot().scopes.front().checkout.hash, content.after, content.paths);
  const auto changes = TRY(baseline.compare(overlay)).changes;
  for (const auto& change : changes) {
    if (!changed.contains(change.path))
      return fail(change.path,
                  " has changed since the lane began, so it was never checked; leave out its --accept");
  }
  TRY(check_same_patch(git, lane, baseline, changes, content.after, claim.patch_digest));
  TRY(packed.get());

  Strings rules;
  for (const auto& change : changes) {
    const auto& old_path = change.old_path.empty() ? change.path : change.old_path;
    if (change.old_mode != 0) content.unwritten[old_path] = change.old_mode;
    if (to_lower(name_of(old_path)) == ".gitattributes") rules.push_back(old_path);
    if (!change.old_path.empty()) content.moved_from[change.path] = change.old_path;
  }
  TRY(write_originals(baseline, content, rules));
  for (const auto& path : paths) {
    if (!changed.contains(path)) TRY(copy_file(after, before, path));
  }
  return content;
}

Result<> write_originals(const evidence::Baseline& baseline, Content& content, const Strings& paths) {
  const auto before = TRY(Tree::open(content.before));
  for (const auto& path : paths) {
    if (const auto file = content.unwritten.extract(path))
      TRY(copy_original(baseline, path, file.mapped(), before));
  }
  return {};
}

Result<Strings> maybe_dirty(const Git& git, const evidence::Baseline& baseline, const Content& content) {
  if (baseline.head().empty()) return content.paths;
  std::set<std::string> clean;
  for (const auto& entry : TRY(git.items({"ls-tree", "-r", "-z", "--full-tree", baseline.head()}))) {
    const auto tab = entry.find('\t');  // MODE TYPE ID\tPATH
    const auto path = entry.substr(tab + 1);
    if (!content.unwritten.contains(path)) continue;
    const auto original = TRY(baseline.original(path));
    if (original && std::strtoul(entry.c_str(), nullptr, 8) == original->mode &&
        entry.substr(0, tab).ends_with(" blob " + to_hex(original->id)))
      clean.insert(path);
  }
  Strings others;
  std::ranges::set_difference(content.paths, clean, std::back_inserter(others));
  return others;
}

}  // namespace lanekeep::gate
