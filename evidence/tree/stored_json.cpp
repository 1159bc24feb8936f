#include <zlib.h>

#include "common/sys/base64.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/tree/stored.hpp"

namespace lanekeep::evidence {
namespace {

constexpr std::string_view kSnapshotFormat = "lanekeep-snapshot";

uLong add_to_checksum(uLong sum, std::string_view bytes) {
  return ::crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// The data is cut out before the rest is parsed: a JSON parser would copy it twice, a byte at a time.
Result<Snapshot> snapshot_in(std::string_view text) {
  auto start = text.find("\"data\"");
  if (start != std::string_view::npos) start = text.find('"', start + 6);
  const auto end = start == std::string_view::npos ? start : text.find('"', ++start);
  const auto data = end == std::string_view::npos ? std::string_view() : text.substr(start, end - start);
  if (text.size() - data.size() > std::size_t{1} << 20) return fail("is cut short, or is no snapshot");
  const auto json =
      parse_json(data.empty() ? std::string(text) : concat(text.substr(0, start), text.substr(end)));
  if (!json) return fail(text.empty() ? "is empty" : "is cut short, or is no snapshot");
  const auto field = [&](const char* name) { return json->contains(name) ? json->at(name) : Json(); };
  if (field("format") != kSnapshotFormat) return fail("is no snapshot");
  if (field("version") != kSnapshotVersion) return fail("was written by another version of lanekeep");
  Snapshot snapshot;
  const auto& bytes = snapshot.storage.emplace_back(from_base64_unchecked(data));
  if (field("crc32") != add_to_checksum(0, bytes)) return fail("is damaged");
  TRY(unpack_snapshot(bytes, snapshot));
  const auto& head = snapshot.scopes.front().git.head;
  if (field("head") != (head.id.empty() ? Json() : Json(head.id))) return fail("has been edited");
  return snapshot;
}

}  // namespace

Result<> write_snapshot_json(const Snapshot& snapshot, int fd) {
  const auto& head = snapshot.scopes.front().git.head;
  const auto or_null = [](const std::string& text) { return text.empty() ? "null" : json_quote(text); };
  TRY(write_all(fd, concat("{\"format\":", json_quote(kSnapshotFormat), ",\"version\":", kSnapshotVersion,
                           ",\"worktree\":", json_quote(snapshot.worktree()), ",\"head\":", or_null(head.id),
                           ",\"ref\":", or_null(head.ref), ",\n\"data\":\"")));
  uLong sum = 0;
  std::string pending;
  TRY(pack_snapshot(snapshot, [&](std::string_view bytes) {
    sum = add_to_checksum(sum, bytes);
    pending += bytes;
    const auto whole = pending.size() / 3 * 3;
    const auto text = to_base64(std::string_view(pending).substr(0, whole));
    pending.erase(0, whole);
    return write_all(fd, text);
  }));
  return write_all(fd, concat(to_base64(pending), "\",\n\"crc32\":", sum, "}\n"));
}

Result<Snapshot> read_snapshot_json(const std::string& path) {
  const auto mapped = MappedFile::open(path);
  // What is not a regular file may be a shell's <(...).
  constexpr std::size_t kLongestPipedSnapshot = std::size_t{512} << 20;
  const auto piped =
      !mapped && mapped.error().code == EINVAL ? TRY(read_file(path, kLongestPipedSnapshot)) : "";
  if (!mapped && mapped.error().code != EINVAL) {
    return fail(mapped.error().message, "; --before takes what `lane-evidence snapshot` printed");
  }
  auto snapshot = snapshot_in(mapped ? mapped->bytes() : piped);
  if (snapshot) return snapshot;
  return fail(path, ' ', snapshot.error().message,
              "; --before takes what `lane-evidence snapshot` printed, whole");
}

}  // namespace lanekeep::evidence
