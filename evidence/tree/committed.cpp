#include "evidence/tree/committed.hpp"

#include <charconv>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "evidence/git/conversions.hpp"
#include "evidence/git/plumbing.hpp"
#include "evidence/tree/content.hpp"

namespace lanekeep::evidence {
namespace {

std::string id_from_hex(std::string_view hex) {
  std::string id;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    unsigned byte = 0;
    std::from_chars(hex.data(), hex.data() + 2, byte, 16);
    id += static_cast<char>(byte);
  }
  return id;
}

bool same_version(const CommittedFile& one, const CommittedFile& other) {
  return one.mode == other.mode && one.id == other.id;
}

// The files that `commit` has at `paths`. One that has not been made yet has none.
Result<CommittedFiles> files_in_commit(const Checkout& checkout, const std::string& commit,
                                       const Strings& paths) {
  constexpr std::size_t kMostArgumentBytes = std::size_t{64} << 10;
  CommittedFiles files;
  for (auto next = paths.begin(); next != paths.end() && !commit.empty();) {
    // With -r, a path that is a folder there does not hide the others that lie in it. The `./` keeps a name
    // from being read as an option or as a pathspec's magic.
    Strings arguments{"ls-tree", "-r", "-z", "--long", "--full-tree", commit};
    for (std::size_t bytes = 0; next != paths.end() && bytes < kMostArgumentBytes; ++next)
      bytes += arguments.emplace_back("./" + *next).size() + sizeof(char*);
    for (const auto& line : split(TRY(plumbing(checkout, arguments)), '\0')) {
      std::string_view path = line;
      const auto fields = split(take_until(path, '\t'), ' ');
      if (fields.size() != 4 || fields[1] != "blob") continue;
      auto& file = files[std::string(path)];
      std::from_chars(fields[0].data(), fields[0].data() + fields[0].size(), file.mode, 8);
      file.id = id_from_hex(fields[2]);
      file.size = parse_number(fields[3]).value_or(0);
    }
  }
  return files;
}

// Whether the work tree has this version at `path`, as a checkout would have written it.
bool is_checked_out(const Snapshot& snapshot, const std::string& path, const CommittedFile& version) {
  const auto reached = reach(snapshot.worktree(), path);
  if (!reached) return false;
  const auto& now = *reached;
  if (!now || now->file.status.type == FileType::kFolder) return version.mode == 0;
  const auto& status = now->file.status;
  const bool minds_modes = snapshot.scopes[version.scope].checkout.file_modes;
  if (version.mode == 0 || (minds_modes && git_mode(status.type) != version.mode)) return false;
  const Entry entry{.status = status, .flags = Entry::kFromIndex | Entry::kInLfs, .id = version.id};
  return has_bytes_of(now->file, entry).value_or(false);
}

bool was_in_snapshot(const Entry* entry, const CommittedFile& version) {
  return entry == nullptr || entry->is_folder() ? version.mode == 0 : entry->id == version.id;
}

// `paths` are relative to the scope's root.
Result<> find_in_scope(const Snapshot& snapshot, Originals& originals, std::size_t number,
                       const Strings& paths, const OwnCommit& own, CommittedFiles& found) {
  const auto& scope = snapshot.scopes[number];
  const auto& checkout = scope.checkout;
  if (!is_folder(checkout.repository.git_folder)) return {};
  const auto head = TRY(read_head(checkout, TRY(read_refs(checkout)))).id;
  if (head == scope.git.head.id) return {};
  auto now = TRY(files_in_commit(checkout, head, paths));
  // Where an old commit has been pruned, all that is in HEAD counts as committed since.
  const auto files_in = [&](const std::string& commit) {
    return files_in_commit(checkout, commit, paths).value_or(CommittedFiles{});
  };
  auto then = files_in(scope.git.head.id), with_own = files_in(own.id), before_own = files_in(own.parent);
  const auto index = TRY(Index::read(checkout.repository.git_folder, checkout.hash));
  const Conversions conversions(checkout, index);

  for (const auto& name : paths) {
    auto version = !own.id.empty() && same_version(now[name], with_own[name]) ? before_own[name] : now[name];
    if (same_version(version, then[name])) continue;
    const auto path = path_join(scope.root, name);
    const auto* entry = TRY(originals.find(path)).entry;
    version.scope = number;
    if (is_checked_out(snapshot, path, version)) {
      version.standing = CommittedFile::Standing::kCheckedOut;
    } else if (was_in_snapshot(entry, version)) {
      continue;
    } else if (was_in_snapshot(entry, then[name]) && !conversions.is_filtered(name)) {
      version.standing = CommittedFile::Standing::kEditedOnTop;
    }
    found[path] = std::move(version);
  }
  return {};
}

}  // namespace

Result<CommittedFiles> find_committed(const Snapshot& snapshot, Originals& originals, const Strings& paths,
                                      const OwnCommit& own) {
  std::map<std::size_t, Strings> by_scope;
  for (const auto& path : paths) {
    auto known = folder_of(path);
    while (snapshot.folder(known) == nullptr) known = folder_of(known);
    const auto number = snapshot.folder(known)->scope;
    const auto& root = snapshot.scopes[number].root;
    by_scope[number].push_back(path.substr(root.empty() ? 0 : root.size() + 1));
  }
  CommittedFiles found;
  for (const auto& [number, names] : by_scope)
    TRY(find_in_scope(snapshot, originals, number, names, number == 0 ? own : OwnCommit{}, found));
  return found;
}

Result<> read_committed(const Snapshot& snapshot, const CommittedFile& file, const Sink& sink) {
  return Blobs::stream(snapshot.scopes[file.scope].checkout, file.id, file.size, sink);
}

}  // namespace lanekeep::evidence
