#include "evidence/tree/content.hpp"

#include <algorithm>

#include "evidence/git/conversions.hpp"

namespace lanekeep::evidence {
namespace {

Sink into(Hasher& hasher) {
  return [&hasher](std::string_view piece) -> Result<> {
    hasher.add(piece);
    return {};
  };
}

Result<bool> is_named_by_lfs_pointer(const FileAt& file, std::string_view id) {
  Hasher hasher(HashKind::kSha256);
  TRY(read_pieces(file, into(hasher)));
  return object_id(kind_of_id(id), "blob", lfs_pointer(hasher.finish(), file.status.stamp.size)) == id;
}

// A checkout converts every line end or none, and only one file of a given size is the blob with all
// converted.
Result<bool> is_blob_with_crlf(const FileAt& file, std::string_view id) {
  std::uint64_t returns = 0;
  bool paired = true;
  char last = 0;
  TRY(read_pieces(file, [&](std::string_view piece) -> Result<> {
    for (std::size_t i = 0; paired && i < piece.size(); last = piece[i++]) {
      paired = (piece[i] == '\n') == (last == '\r');
      returns += piece[i] == '\r' ? 1 : 0;
    }
    return {};
  }));
  if (!paired || last == '\r' || returns == 0) return false;
  Hasher hasher(kind_of_id(id), "blob", file.status.stamp.size - returns);
  TRY(read_pieces(file, [&](std::string_view piece) -> Result<> {
    while (!piece.empty()) hasher.add(take_until(piece, '\r'));
    return {};
  }));
  return hasher.finish() == id;
}

}  // namespace

Result<std::string> blob_id_of(const FileAt& file, HashKind hash) {
  Hasher hasher(hash, "blob", file.status.stamp.size);
  if (file.status.stamp.size > 0) TRY(read_pieces(file, into(hasher)));
  return hasher.finish();
}

Result<bool> has_bytes_of(const FileAt& file, const Entry& entry) {
  const auto now = file.status.type;
  const auto then = entry.status.type;
  const bool same_kind = now == then || (is_regular(now) && is_regular(then));
  if (!same_kind || file.status.stamp.size != entry.status.stamp.size) return false;
  if (now == FileType::kSpecial) return true;
  if (entry.id.empty()) return false;
  // The index's id is of the file as git stores it, which may be converted.
  const bool converted = entry.has(Entry::kFromIndex) && is_regular(now);
  if (converted && entry.has(Entry::kInLfs) && TRY(is_named_by_lfs_pointer(file, entry.id))) return true;
  if (TRY(blob_id_of(file, kind_of_id(entry.id))) == entry.id) return true;
  return converted && TRY(is_blob_with_crlf(file, entry.id));
}

std::string with_crlf(std::string_view text) {
  std::string converted;
  for (const char c : text) {
    if (c == '\n' && !converted.ends_with('\r')) converted += '\r';
    converted += c;
  }
  return converted;
}

}  // namespace lanekeep::evidence
