#include "evidence/tree/copies.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <map>

#include "common/secrets/file_names.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "evidence/tree/clone.hpp"

namespace lanekeep::evidence {
namespace {

constexpr auto kCacheFolders = std::to_array<std::string_view>({"__pycache__", "node_modules"});
constexpr auto kMarksOfOtherFolders = std::to_array<std::string_view>({".git", "CACHEDIR.TAG"});
constexpr auto kBuildProducts =
    std::to_array<std::string_view>({".o", ".obj", ".d", ".a", ".lo", ".cmd", ".class", ".pyc", ".map"});

// Uses up one of `room` for each name. No file is examined, and a large folder is left after one read.
bool has_room_for(int root, const std::string& path, std::size_t& room) {
  if (std::ranges::count(kCacheFolders, name_of(path)) > 0) return false;
  UniqueFd fd(::openat(root, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fd ? ::fdopendir(fd.get()) : nullptr, ::closedir);
  if (!listing) return false;
  fd.release();
  if (::faccessat(root, path.c_str(), X_OK, 0) != 0) return false;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (room == 0 || std::ranges::count(kMarksOfOtherFolders, name) > 0) return false;
    --room;
    const auto below = path_join(path, name);
    bool is_folder = entry->d_type == DT_DIR;
    if (entry->d_type == DT_UNKNOWN) {
      const auto status = status_at(root, below).value_or(std::nullopt);
      is_folder = status && status->type == FileType::kFolder;
    }
    if (is_folder && !has_room_for(root, below, room)) return false;
  }
  return true;
}

// Those that would be missed most come first, so that a build's many small files cannot crowd them out.
enum class Worth { kSecret, kOrdinary, kBuildProduct };

Worth worth_of(const std::string& path) {
  if (std::ranges::any_of(kBuildProducts, [&](std::string_view end) { return path.ends_with(end); }))
    return Worth::kBuildProduct;
  return secrets::kind_of_secret_file(path) ? Worth::kSecret : Worth::kOrdinary;
}

struct IgnoredFile {
  Worth worth;
  std::uint64_t size;
  std::string path;
  Folder* folder;
};

Result<std::vector<IgnoredFile>> ignored_files_to_keep(Snapshot& snapshot) {
  std::vector<IgnoredFile> files;
  for (auto& folder : snapshot.folders) {
    for (const auto& entry : TRY(folder.entries())) {
      const auto size = entry.status.stamp.size;
      if (!entry.has(Entry::kIgnored) || entry.status.type == FileType::kSpecial ||
          size > kLargestIgnoredKept)
        continue;
      auto path = path_join(folder.path, entry.name);
      files.push_back({worth_of(path), size, std::move(path), &folder});
    }
  }
  std::ranges::sort(files, {},
                    [](const IgnoredFile& file) { return std::tie(file.worth, file.size, file.path); });
  std::vector<IgnoredFile> chosen;
  auto bytes_left = kMostIgnoredBytesKept;
  for (auto& file : files) {
    if (chosen.size() == kMostIgnoredKept || file.size > bytes_left) continue;
    bytes_left -= file.size;
    chosen.push_back(std::move(file));
  }
  return chosen;
}

using IdsByName = std::map<std::string, std::string, std::less<>>;

Result<> mark_as_kept(Snapshot& snapshot, Folder& folder, const IdsByName& ids) {
  std::string packed;
  AccessRuns runs;
  for (auto& entry : TRY(folder.entries())) {
    if (const auto kept = ids.find(entry.name); kept != ids.end()) {
      entry.id = kept->second;
      entry.flags |= Entry::kKept;
    }
    if (!entry.is_folder()) runs.add(packed.size(), entry.status.access);
    entry.append_to(packed);
  }
  folder.packed = snapshot.storage.emplace_back(std::move(packed));
  folder.access_runs = snapshot.storage.emplace_back(runs.packed());
  return {};
}

}  // namespace

// The copy is named by what was copied, so it is right even if the file changes meanwhile.
Result<std::string> keep_copy(const FileAt& file, HashKind hash, const std::string& folder) {
  TRY(make_folders(folder));
  auto draft = folder + "/draft-XXXXXX";
  const UniqueFd copy(::mkostemp(draft.data(), O_CLOEXEC));
  if (!copy) return fail_errno("cannot write in ", folder);
  // Sharing blocks saves nothing on a file that has only a few.
  constexpr std::uint64_t kWorthCloning = std::uint64_t{16} << 10;
  bool cloned = false;
  if (is_regular(file.status.type) && file.status.stamp.size >= kWorthCloning) {
    const UniqueFd source(
        ::openat(file.folder, file.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    cloned = source && clone_file(source.get(), copy.get());
  }
  Hasher hasher(hash, "blob", file.status.stamp.size);
  Result<> written;
  const auto read =
      read_pieces(cloned ? FileAt{AT_FDCWD, draft, file.status} : file, [&](std::string_view piece) {
        hasher.add(piece);
        if (!cloned) written = write_all(copy.get(), piece);
        return written;
      });
  auto id = read ? hasher.finish() : "";
  if (!read) ::unlink(draft.c_str());
  if (!written) return fail("cannot copy ", file.name, " to ", folder, ": ", written.error().message);
  if (read && ::rename(draft.c_str(), path_join(folder, to_hex(id)).c_str()) != 0) {
    return fail_errno("cannot write in ", folder);
  }
  return id;
}

bool is_small_folder(int root, const std::string& path) {
  auto room = kMostInSmallFolder;
  return has_room_for(root, path, room);
}

Result<> keep_ignored_files(Snapshot& snapshot, const std::string& folder) {
  std::map<Folder*, IdsByName> kept;
  for (const auto& ignored : TRY(ignored_files_to_keep(snapshot))) {
    const auto reached = reach(snapshot.worktree(), ignored.path);
    if (!reached || !*reached || (*reached)->file.status.stamp.size != ignored.size) continue;
    const auto& file = (*reached)->file;
    auto id = TRY(keep_copy(file, snapshot.scopes[ignored.folder->scope].checkout.hash, folder));
    if (!id.empty()) kept[ignored.folder][file.name] = std::move(id);
  }
  for (const auto& [holder, ids] : kept) TRY(mark_as_kept(snapshot, *holder, ids));
  return {};
}

}  // namespace lanekeep::evidence
