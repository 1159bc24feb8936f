#include "evidence/git/objects.hpp"

#define ZLIB_CONST
#include <fcntl.h>
#include <zlib.h>

#include <array>

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "evidence/git/plumbing.hpp"

namespace lanekeep::evidence {
namespace {

tl::unexpected<Error> lost_blob(const Checkout& checkout, std::string_view id) {
  return fail("the blob ", to_hex(id), " in ", checkout.repository.common_folder,
              " is missing or damaged; run `git fsck`");
}

// Git would map the whole file. Its header, "blob SIZE" and a NUL, is passed over.
Result<> inflate_loose(int file, const Sink& sink) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) return fail("cannot start to decompress a blob");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, ::inflateEnd);
  std::array<char, std::size_t{64} << 10> buffer;
  bool in_header = true;
  return read_pieces(file, [&](std::string_view piece) -> Result<> {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    do {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = static_cast<uInt>(buffer.size());
      // Damage ends the output early, which the caller's hash then shows.
      ::inflate(&stream, Z_NO_FLUSH);
      std::string_view bytes(buffer.data(), buffer.size() - stream.avail_out);
      for (; in_header && !bytes.empty(); bytes.remove_prefix(1)) in_header = bytes.front() != '\0';
      if (!bytes.empty()) TRY(sink(bytes));
    } while (stream.avail_out == 0);
    return {};
  });
}

Result<> read_blob(const Checkout& checkout, const std::string& hex, const Sink& sink) {
  const auto path = checkout.shared(concat("objects/", hex.substr(0, 2), '/', hex.substr(2)));
  const auto loose = open_file(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (struct stat status{}; loose && ::fstat(loose->get(), &status) == 0 && S_ISREG(status.st_mode))
    return inflate_loose(loose->get(), sink);
  auto program = TRY(plumbing_program(checkout, {"cat-file", "blob", hex}));
  auto pipe = TRY(make_pipe());
  program.streams[1] = pipe.write.get();
  const auto git = TRY(spawn(program));
  pipe.write.reset();
  return read_pieces(pipe.read.get(), sink);
}

}  // namespace

Result<std::string> Blobs::read(const Checkout& checkout, std::string_view id) {
  std::optional<std::string> bytes;
  if (checkout.hash == HashKind::kSha1) {
    const auto folder = checkout.shared("objects");
    bytes = stores_.try_emplace(folder, folder).first->second.read(id, kLargestInMemory);
  }
  if (!bytes) {
    auto printed = output_of(TRY(plumbing_program(checkout, {"cat-file", "blob", to_hex(id)})),
                             {.timeout = std::chrono::seconds(60), .limit = kLargestInMemory});
    if (printed) bytes = std::move(*printed);
  }
  if (!bytes || object_id(checkout.hash, "blob", *bytes) != id) return lost_blob(checkout, id);
  return std::move(*bytes);
}

Result<> Blobs::stream(const Checkout& checkout, std::string_view id, std::uint64_t size, const Sink& sink) {
  Hasher hasher(checkout.hash, "blob", size);
  TRY(read_blob(checkout, to_hex(id), [&](std::string_view piece) -> Result<> {
    if (piece.size() > size) return lost_blob(checkout, id);
    size -= piece.size();
    hasher.add(piece);
    return sink(piece);
  }));
  if (hasher.finish() != id) return lost_blob(checkout, id);
  return {};
}

}  // namespace lanekeep::evidence
