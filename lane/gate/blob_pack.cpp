#include "lane/gate/blob_pack.hpp"

#define ZLIB_CONST
#include <arpa/inet.h>
#include <fcntl.h>
#include <zlib.h>

#include <unordered_set>

#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/pieces.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::gate {
namespace {

// For a larger file, the cost of a loose object is lost in that of its bytes.
constexpr off_t kLargestPacked = off_t{256} << 10;

// The type, 3, and the size: four bits in the first byte, and seven in each that follows.
std::string blob_header(std::size_t size) {
  std::string header(1, static_cast<char>(0x30 | (size & 0x0F)));
  for (size >>= 4; size != 0; size >>= 7) {
    header.back() = static_cast<char>(header.back() | 0x80);
    header += static_cast<char>(size & 0x7F);
  }
  return header;
}

// As hard as git compresses a loose object.
Result<std::string> deflated(z_stream& stream, const std::string& bytes) {
  std::string packed(::compressBound(bytes.size()), '\0');
  ::deflateReset(&stream);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (::deflate(&stream, Z_FINISH) != Z_STREAM_END) return fail("cannot compress a file");
  packed.resize(stream.total_out);
  return packed;
}

// Returns how many there are. Equal files are written once.
Result<std::uint32_t> write_blobs(int pack, const transfer::Tree& files, const Strings& paths) {
  z_stream stream{};
  if (deflateInit(&stream, Z_BEST_SPEED) != Z_OK) return fail("cannot start to compress");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, ::deflateEnd);
  std::unordered_set<std::string> written;
  for (const auto& path : paths) {
    TRY(interruption::check());
    const auto status = TRY(files.examine(path));
    if (!status || !S_ISREG(status->st_mode) || status->st_size > kLargestPacked) continue;
    const auto bytes = TRY(read_all(TRY(files.open_to_read(path)).get()));
    if (written.insert(evidence::raw_sha256(bytes)).second)
      TRY(write_all(pack, blob_header(bytes.size()) + TRY(deflated(stream, bytes))));
  }
  return static_cast<std::uint32_t>(written.size());
}

}  // namespace

Result<> pack_blobs(const Git& git, evidence::HashKind hash, const std::string& folder,
                    const Strings& paths) {
  if (paths.size() < kFewestInAPack) return {};
  const auto path = TRY(git.new_folder()) + "/blobs";
  const auto pack = TRY(open_file(path, O_RDWR | O_CREAT | O_EXCL));
  constexpr std::string_view kStart("PACK\0\0\0\2\0\0\0\0", 12);  // The count comes last.
  TRY(write_all(pack.get(), kStart));
  const auto count = htonl(TRY(write_blobs(pack.get(), TRY(transfer::Tree::open(folder)), paths)));
  if (::pwrite(pack.get(), &count, sizeof count, kStart.size() - sizeof count) != sizeof count ||
      ::lseek(pack.get(), 0, SEEK_SET) != 0)
    return fail_errno("cannot write ", path);
  evidence::Hasher checksum(hash);
  TRY(for_each_piece(pack.get(), path, [&](std::string_view piece) -> Result<> {
    checksum.add(piece);
    return {};
  }));
  TRY(write_all(pack.get(), checksum.finish()));
  return git.add_pack(path);
}

}  // namespace lanekeep::gate
