#include "evidence/git/index.hpp"

#include <fcntl.h>

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::evidence {
namespace {

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

std::uint32_t index_field(const char* fields, std::size_t which) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(fields) + 4 * which;
  return std::uint32_t{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

struct IndexCursor {
  std::string_view rest;
  bool sound = true;  // False for good, once more was asked for than there is.

  std::string_view take(std::size_t count) {
    if (count > rest.size()) {
      sound = false;
      rest = {};
    }
    const auto taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }
  std::uint64_t number(std::size_t bytes) { return big_endian(take(bytes)); }
  std::string_view text() {
    const auto taken = take(rest.find('\0'));
    take(1);
    return taken;
  }
  std::uint64_t varint() {
    auto byte = number(1);
    auto value = byte & 0x7F;
    while ((byte & 0x80) != 0) {
      byte = number(1);
      value = (value + 1) << 7 | (byte & 0x7F);
    }
    return value;
  }
};

bool in_index_order(const IndexEntry& a, const IndexEntry& b) {
  const int order = a.path.compare(b.path);
  return order != 0 ? order < 0 : a.stage() < b.stage();
}

// Version 4 gives each path as the one before, less some bytes, plus others.
Result<std::string_view> next_path(IndexCursor& cursor, std::string_view previous,
                                   std::deque<std::string>& blocks) {
  constexpr std::size_t kBlock = 16 * kLongestPath;
  constexpr std::size_t kMostPathBytes = std::size_t{2} << 30;
  const auto dropped = cursor.varint();
  const auto added = cursor.text();
  if (dropped > previous.size()) return fail("it is cut short or damaged");
  if (previous.size() - dropped + added.size() > kLongestPath)
    return fail("it has a path of more than ", kLongestPath, " bytes");
  if (blocks.size() * kBlock > kMostPathBytes)
    return fail("its paths come to more than ", kMostPathBytes >> 30, " GiB");
  if (blocks.empty() || blocks.back().capacity() - blocks.back().size() < kLongestPath) {
    blocks.emplace_back().reserve(kBlock);
  }
  auto& block = blocks.back();
  const auto start = block.size();
  block.append(previous.substr(0, previous.size() - dropped)).append(added);
  return std::string_view(block).substr(start);
}

struct IndexFile {
  std::vector<IndexEntry> entries;
  std::string_view link;
  std::string_view cached_trees;
};

Result<IndexFile> parse_index_file(std::string_view bytes, HashKind hash, std::deque<std::string>& paths) {
  IndexCursor cursor{bytes.substr(0, bytes.size() - std::min(bytes.size(), id_length(hash)))};
  if (cursor.take(4) != "DIRC") return fail("it is not an index");
  const auto version = cursor.number(4);
  if (version < 2 || version > 4) return fail("its version, ", version, ", is unknown");
  const auto count = cursor.number(4);
  IndexFile file;
  file.entries.reserve(std::min<std::uint64_t>({count, bytes.size() / 62, 1 << 24}));
  std::string_view previous;
  while (cursor.sound && file.entries.size() < count) {
    IndexEntry entry{.fields = cursor.take(40 + id_length(hash)).data(), .hash = hash};
    entry.flags = static_cast<std::uint16_t>(cursor.number(2));
    if ((entry.flags & 0x4000) != 0) entry.more_flags = static_cast<std::uint16_t>(cursor.number(2));
    previous = entry.path = version == 4 ? TRY(next_path(cursor, previous, paths)) : cursor.text();
    if (!cursor.sound || entry.mode() == 0) return fail("it is cut short or damaged");
    if (version < 4) cursor.take(-static_cast<std::size_t>(cursor.rest.data() - entry.fields) % 8);
    file.entries.push_back(entry);
  }
  while (cursor.sound && !cursor.rest.empty()) {
    const auto name = cursor.take(4);
    const auto content = cursor.take(cursor.number(4));
    if (name == "TREE") file.cached_trees = content;
    if (name == "link") file.link = content;
    // An extension that starts with a capital may be passed over.
    if (cursor.sound && name != "link" && name != "sdir" && (name[0] < 'A' || name[0] > 'Z')) {
      return fail("its extension '", name, "' is unknown");
    }
  }
  if (!cursor.sound) return fail("it is cut short or damaged");
  return file;
}

// An EWAH bitmap is runs of like words, each followed by some words as they are.
std::vector<bool> take_bitmap(IndexCursor& cursor, std::size_t size) {
  std::vector<bool> bits;
  cursor.take(4);
  IndexCursor words{cursor.take(cursor.number(4) * 8)};
  cursor.take(4);
  while (words.sound && !words.rest.empty() && bits.size() < size) {
    const auto marker = words.number(8);
    bits.resize(std::min<std::uint64_t>(size, bits.size() + (marker >> 1 & 0xFFFFFFFF) * 64),
                (marker & 1) != 0);
    for (auto literals = marker >> 33; literals > 0 && words.sound; --literals) {
      const auto word = words.number(8);
      for (int bit = 0; bit < 64; ++bit) bits.push_back((word >> bit & 1) != 0);
    }
  }
  cursor.sound = cursor.sound && words.sound;
  bits.resize(size);
  return bits;
}

// A split index deletes and replaces entries of the shared one, and its remaining entries are added.
Result<std::vector<IndexEntry>> joined(const std::vector<IndexEntry>& shared,
                                       const std::vector<IndexEntry>& own, IndexCursor bitmaps) {
  const bool plain = bitmaps.rest.empty();
  const auto deleted = plain ? std::vector<bool>(shared.size()) : take_bitmap(bitmaps, shared.size());
  const auto replaced = plain ? deleted : take_bitmap(bitmaps, shared.size());
  if (!bitmaps.sound) return fail("its link to the shared index is damaged");
  std::vector<IndexEntry> entries;
  auto next = own.begin();
  for (std::size_t i = 0; i < shared.size(); ++i) {
    if (replaced[i] && next == own.end()) return fail("it replaces more entries than it has");
    auto entry = replaced[i] ? *next++ : shared[i];
    entry.path = shared[i].path;
    if (!deleted[i]) entries.push_back(entry);
  }
  const auto added = entries.insert(entries.end(), next, own.end());
  std::inplace_merge(entries.begin(), added, entries.end(), in_index_order);
  return entries;
}

Result<Index> read_index_in(const std::string& git_folder, HashKind hash) {
  Index index;
  auto mapped = MappedFile::open(git_folder + "/index");
  if (!mapped && mapped.error().code == ENOENT) return index;
  const auto& own = index.files.emplace_back(TRY(std::move(mapped)));
  auto file = TRY(parse_index_file(own.bytes(), hash, index.paths));
  index.cached_trees = file.cached_trees;
  index.written = mtime_of(own.status());
  IndexCursor link{file.link};
  if (const auto shared_id = link.take(id_length(hash));
      shared_id.find_first_not_of('\0') != std::string::npos) {
    const auto& shared =
        index.files.emplace_back(TRY(MappedFile::open(git_folder + "/sharedindex." + to_hex(shared_id))));
    index.entries =
        TRY(joined(TRY(parse_index_file(shared.bytes(), hash, index.paths)).entries, file.entries, link));
  } else {
    index.entries = std::move(file.entries);
    const auto folder = TRY(open_file(git_folder, O_RDONLY | O_DIRECTORY));
    if (timekeeping_of(folder.get()) != Timekeeping::kNothing) index.stamp = Status::from(own.status()).stamp;
  }
  if (!std::is_sorted(index.entries.begin(), index.entries.end(), in_index_order)) {
    return fail("its entries are out of order");
  }
  return index;
}

}  // namespace

std::uint32_t IndexEntry::mode() const { return index_field(fields, 6); }

Stamp IndexEntry::stamp() const {
  const auto time = [&](std::size_t at) {
    return std::int64_t{index_field(fields, at)} * 1'000'000'000 + index_field(fields, at + 1);
  };
  return Stamp::from(time(0), time(2), index_field(fields, 5), index_field(fields, 9));
}

Result<Index> Index::read(const std::string& git_folder, HashKind hash) {
  auto index = read_index_in(git_folder, hash);
  if (index) return index;
  return fail("cannot read the index in ", git_folder, ": ", index.error().message);
}

bool Index::vouches_for(const IndexEntry& entry, const Status& status) const {
  auto now = status.stamp;
  now.size &= 0xFFFFFFFF;
  // Git marks an entry that it doubts by a size of 0.
  return now.size != 0 && entry.stamp() == now && now.ctime < written && entry.stage() == 0 &&
         !entry.intent_to_add() && (entry.mode() & S_IFMT) == (git_mode(status.type) & S_IFMT);
}

const IndexEntry* find_entry(IndexRange range, std::size_t skip, std::string_view name) {
  const auto found = std::partition_point(
      range.begin(), range.end(), [&](const IndexEntry& entry) { return entry.path.substr(skip) < name; });
  return found != range.end() && found->path.substr(skip) == name ? &*found : nullptr;
}

IndexRange entries_under(IndexRange range, std::size_t skip, std::string_view folder_and_slash) {
  const auto first = std::partition_point(range.begin(), range.end(), [&](const IndexEntry& entry) {
    return entry.path.substr(skip) < folder_and_slash;
  });
  return {first, std::partition_point(first, range.end(), [&](const IndexEntry& entry) {
            return entry.path.substr(skip).starts_with(folder_and_slash);
          })};
}

}  // namespace lanekeep::evidence
