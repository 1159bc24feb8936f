// Whether a file has the bytes that an entry stands for.
#pragma once

#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

// A larger file is known by its stamp alone, unless the index has its id. It is also git's limit on a patch.
inline constexpr std::uint64_t kLargestRead = std::uint64_t{1} << 30;

Result<std::string> blob_id_of(const FileAt& file, HashKind hash);

// Reads the file, unless its size or type settles it.
Result<bool> has_bytes_of(const FileAt& file, const Entry& entry);

enum class Stamps { kTrusted, kDistrusted };

// Whether the stamp alone shows that nothing has happened to the file.
inline bool is_untouched(const Status& now, const Entry& entry, Stamps stamps = Stamps::kTrusted) {
  return now == entry.status &&
         (entry.id.empty() || (stamps == Stamps::kTrusted && !entry.has(Entry::kRacy)));
}

// `text` with a CR before each LF that has none.
std::string with_crlf(std::string_view text);

}  // namespace lanekeep::evidence
