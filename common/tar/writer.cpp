#include "common/tar/writer.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/sys/file.hpp"

namespace lanekeep::tar {
namespace {

constexpr std::size_t kBlock = 512;
constexpr std::size_t kBatch = std::size_t{64} << 10;

struct Field {
  std::size_t offset;
  std::size_t size;
};
constexpr Field kName{0, 100}, kMode{100, 8}, kUid{108, 8}, kGid{116, 8}, kSize{124, 12}, kTime{136, 12};
constexpr Field kChecksum{148, 8}, kType{156, 1}, kTarget{157, 100}, kMagic{257, 8};

using Block = std::array<unsigned char, kBlock>;

void put_text(Block& block, Field field, std::string_view text) {
  std::copy_n(text.begin(), std::min(text.size(), field.size), block.begin() + field.offset);
}

// Octal and a NUL where that fits; otherwise base 256, marked by the top bit.
void put_number(Block& block, Field field, std::uint64_t number) {
  auto* digits = &block.at(field.offset);
  if (number >> (3 * (field.size - 1)) == 0) {
    digits[field.size - 1] = 0;
    for (auto i = field.size - 1; i-- > 0; number >>= 3) digits[i] = '0' + (number & 7);
    return;
  }
  for (auto i = field.size; i-- > 1; number >>= 8) digits[i] = number & 0xff;
  digits[0] = 0x80;
}

}  // namespace

void Writer::put_header(const Entry& entry) {
  Block block{};
  put_text(block, kName, entry.name);
  put_number(block, kMode, entry.mode);
  put_number(block, kUid, entry.owner);
  put_number(block, kGid, entry.owner);
  put_number(block, kSize, entry.size);
  put_number(block, kTime, std::max<std::int64_t>(entry.modified, 0));
  block[kType.offset] = static_cast<unsigned char>(entry.kind);
  put_text(block, kTarget, entry.target);
  put_text(block, kMagic, "ustar  ");
  put_text(block, kChecksum, "        ");
  put_number(block, kChecksum, std::accumulate(block.begin(), block.end(), 0U));

  if (entry.name.size() > kName.size) put_long_name('L', entry.name);
  if (entry.target.size() > kTarget.size) put_long_name('K', entry.target);
  pending_.append(reinterpret_cast<const char*>(block.data()), block.size());
}

void Writer::put_long_name(char type, const std::string& name) {
  put_header({.name = "././@LongLink", .kind = static_cast<Kind>(type), .size = name.size() + 1});
  pending_.append(name.c_str(), name.size() + 1);
  pad(name.size() + 1);
}

void Writer::pad(std::uint64_t size) { pending_.append((kBlock - size % kBlock) % kBlock, '\0'); }

Result<> Writer::flush_beyond(std::size_t kept) {
  if (pending_.size() <= kept) return {};
  if (const auto written = write_all(fd_, pending_); !written) {
    errno = written.error().code;
    return fail_errno("cannot send the archive");
  }
  pending_.clear();
  return {};
}

Result<> Writer::add(Entry entry, std::string_view content) {
  entry.size = content.size();
  put_header(entry);
  pending_ += content;
  pad(content.size());
  return flush_beyond(kBatch);
}

Result<> Writer::add_from(const Entry& entry, int source) {
  put_header(entry);
  std::array<char, kBatch> buffer;
  std::uint64_t copied = 0;
  while (copied <= entry.size) {
    const auto count = ::read(source, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return fail_errno("cannot read ", entry.name);
    TRY(flush_beyond(kBatch));
    pending_.append(buffer.data(), count);
    copied += count;
  }
  if (copied != entry.size) {
    return fail(entry.name, " changed while it was copied; stop what is writing to it, and try again");
  }
  pad(entry.size);
  return flush_beyond(kBatch);
}

Result<> Writer::finish() {
  pending_.append(2 * kBlock, '\0');
  return flush_beyond(0);
}

}  // namespace lanekeep::tar
