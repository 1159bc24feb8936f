#include "evidence/patch/changes.hpp"

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "evidence/git/conversions.hpp"
#include "evidence/patch/patch.hpp"
#include "evidence/tree/content.hpp"

namespace lanekeep::evidence {
namespace {

// A patch has no way to speak of a FIFO or a socket, and neither has git.
bool is_patchable(std::uint32_t mode) { return mode != 0 && mode != kSpecialMode; }

// `git apply` cleans a file before it patches it, so under LFS it meets the pointer.
Result<PatchSide> as_lfs_pointer(PatchSide side) {
  Hasher hasher(HashKind::kSha256);
  std::string start;
  TRY(side.read([&](std::string_view piece) -> Result<> {
    hasher.add(piece);
    if (start.empty()) start = piece.substr(0, 64);
    return {};
  }));
  if (side.size == 0 || start.starts_with("version https://git-lfs.")) return side;
  const auto pointer = lfs_pointer(hasher.finish(), side.size);
  side.size = pointer.size();
  side.read = [pointer](const Sink& sink) { return sink(pointer); };
  return side;
}

Result<PatchSide> side_before(const Change& change, Originals& originals) {
  PatchSide side{.path = change.kind == ChangeKind::kRenamed ? change.old_path : change.path};
  if (!is_patchable(change.old_mode)) return side;
  const auto [entry, scope] = TRY(originals.find(side.path));
  if (entry == nullptr) return fail("there was no such file before the lane");
  side.mode = change.old_mode;
  side.size = entry->status.stamp.size;
  side.read = [&originals, path = side.path](const Sink& sink) { return originals.read(path, sink); };
  const bool content_changed = change.kind != ChangeKind::kRenamed && change.kind != ChangeKind::kModeChanged;
  if (content_changed && entry->has(Entry::kInLfs) && scope->checkout.lfs && S_ISREG(side.mode)) {
    return as_lfs_pointer(std::move(side));
  }
  return side;
}

Result<PatchSide> side_after(const Change& change, const std::string& root) {
  PatchSide side{.path = change.path};
  if (!is_patchable(change.new_mode)) return side;
  auto reached = TRY(reach(root, change.path));
  if (!reached || git_mode(reached->file.status.type) != change.new_mode)
    return fail("it has changed again since");
  side.mode = change.new_mode;
  side.size = reached->file.status.stamp.size;
  side.read = [held = std::make_shared<Reached>(std::move(*reached))](const Sink& sink) {
    return read_pieces(held->file, sink);
  };
  return side;
}

Result<FilePatch> patch_for(const Change& change, Originals& originals, const std::string& root,
                            HashKind hash) {
  const auto before = TRY(side_before(change, originals));
  const auto after = TRY(side_after(change, root));
  if (change.kind != ChangeKind::kRenamed && std::max(before.size, after.size) > kLargestRead) {
    return fail("it is over 1 GiB");
  }
  return FilePatch::make(before, after, hash);
}

}  // namespace

Result<> write_changes(const std::vector<Change>& changes, Originals& originals, const std::string& root,
                       HashKind hash, int fd) {
  const Sink write = [fd](std::string_view text) { return write_all(fd, text); };
  std::size_t left_out = 0;
  std::string first;
  for (const auto& change : changes) {
    const auto patch = patch_for(change, originals, root, hash);
    if (!patch) {
      if (left_out++ == 0) first = printable(concat(change.path, ": ", patch.error().message));
      continue;
    }
    TRY(patch->write(write));
  }
  if (left_out == 0) return {};
  return tl::unexpected(
      Error{concat("the patch leaves out ", count_of(left_out, "file"), ", starting with ", first), EFBIG});
}

}  // namespace lanekeep::evidence
