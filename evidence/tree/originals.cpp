#include "evidence/tree/originals.hpp"

#include <fcntl.h>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "evidence/baseline.hpp"
#include "evidence/tree/content.hpp"

namespace lanekeep::evidence {
namespace {

// A stored copy, which must hash to `hex`.
Result<> read_copy(const std::string& path, std::uint64_t size, Hasher hasher, std::string_view hex,
                   const Sink& sink) {
  TRY(read_pieces({AT_FDCWD, path, {FileType::kFile, {.size = size}}}, [&](std::string_view piece) {
    hasher.add(piece);
    return sink(piece);
  }));
  if (to_hex(hasher.finish()) != hex) return fail(path, " is damaged");
  return {};
}

}  // namespace

Result<Originals::Found> Originals::find(std::string_view path) {
  const auto* folder = snapshot_.folder(folder_of(path));
  if (folder == nullptr) return Found{};
  auto known = unpacked_.find(folder);
  if (known == unpacked_.end()) known = unpacked_.emplace(folder, TRY(folder->entries())).first;
  return Found{find_named(known->second, path.substr(path.rfind('/') + 1)), &snapshot_.scopes[folder->scope]};
}

std::string Originals::copy_of(const Entry& entry) const {
  return entry.has(Entry::kKept) && !entry.id.empty() ? concat(folder_, "/content/", to_hex(entry.id)) : "";
}

Result<> Originals::read(const std::string& path, const Sink& sink) {
  const auto found = TRY(find(path));
  if (found.entry == nullptr || found.entry->is_folder())
    return fail("there was no file at ", path, " before the lane");
  const auto& entry = *found.entry;
  const auto size = entry.status.stamp.size;
  if (size == 0) return {};
  if (const auto copy = copy_of(entry); !copy.empty()) {
    return read_copy(copy, size, Hasher(kind_of_id(entry.id), "blob", size), to_hex(entry.id), sink);
  }
  if (const auto reached = reach(snapshot_.worktree(), path); reached && *reached) {
    const auto& file = (*reached)->file;
    if (is_untouched(file.status, entry) || has_bytes_of(file, entry).value_or(false)) {
      TRY(read_pieces(file, sink));
      if (TRY(status_at(file.folder, file.name)) != file.status)
        return fail(path, " changed while it was read");
      return {};
    }
  }
  if (entry.id.empty() || entry.has(Entry::kIgnored)) {
    return fail("no copy of ", path, " was kept: it was ignored, unreadable or over 1 GiB");
  }
  auto checkout = found.scope->checkout;
  if (const auto store = path_join(stores_in(folder_), name_of_store(found.scope->root)); is_folder(store)) {
    checkout.repository.git_folder = checkout.repository.common_folder = store;
    checkout.lfs_folder = store + "/lfs";
  }
  const auto from_git = read_from_git(checkout, entry, sink);
  if (!from_git) return fail("cannot get back what was in ", path, ": ", from_git.error().message);
  return {};
}

Result<> Originals::read_from_git(const Checkout& checkout, const Entry& entry, const Sink& sink) {
  const auto size = entry.status.stamp.size;
  const bool in_lfs = entry.has(Entry::kInLfs) && entry.has(Entry::kFromIndex);
  const auto blob = size <= kLargestInMemory || in_lfs ? blobs_.read(checkout, entry.id) : fail("too large");
  if (!blob && size > kLargestInMemory) return Blobs::stream(checkout, entry.id, size, sink);
  if (!blob) return tl::unexpected(blob.error());
  if (blob->size() == size) return sink(*blob);
  constexpr std::string_view kOid = "\noid sha256:";
  if (const auto at = blob->find(kOid);
      in_lfs && at != std::string::npos && blob->size() > at + kOid.size() + 64) {
    const auto hex = blob->substr(at + kOid.size(), 64);
    return read_copy(
        concat(checkout.lfs_folder, "/objects/", hex.substr(0, 2), '/', hex.substr(2, 2), '/', hex), size,
        Hasher(HashKind::kSha256), hex, sink);
  }
  const auto converted = with_crlf(*blob);
  if (converted.size() == size) return sink(converted);
  return fail("git converted it by a setting that is gone");
}

}  // namespace lanekeep::evidence
