#include "evidence/git/objects.hpp"

#include "common/sys/quote.hpp"
#include "evidence/git/plumbing.hpp"

namespace lanekeep::evidence {
namespace {

tl::unexpected<Error> lost_blob(const Checkout& checkout, std::string_view id) {
  return fail("the blob ", to_hex(id), " in ", checkout.repository.common_folder,
              " is missing or damaged; run `git fsck`");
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
  auto program = TRY(plumbing_program(checkout, {"cat-file", "blob", to_hex(id)}));
  auto pipe = TRY(make_pipe());
  program.streams[1] = pipe.write.get();
  const auto git = TRY(spawn(program));
  pipe.write.reset();
  Hasher hasher(checkout.hash, "blob", size);
  TRY(read_pieces(pipe.read.get(), [&](std::string_view piece) -> Result<> {
    if (piece.size() > size) return lost_blob(checkout, id);
    size -= piece.size();
    hasher.add(piece);
    return sink(piece);
  }));
  if (hasher.finish() != id) return lost_blob(checkout, id);
  return {};
}

}  // namespace lanekeep::evidence
