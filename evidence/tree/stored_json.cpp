#include <zlib.h>

#include <array>

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/tree/stored.hpp"

namespace lanekeep::evidence {
namespace {

constexpr std::string_view kSnapshotFormat = "lanekeep-snapshot";

// Base64 is written out here because OpenSSL's decoder would take a third of a large check's time.
constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string to_base64(std::string_view bytes) {
  const auto padding = (3 - bytes.size() % 3) % 3;
  std::string text((bytes.size() + padding) / 3 * 4, '=');
  char* out = text.data();
  const auto put = [&](const void* three) {
    const auto* in = static_cast<const unsigned char*>(three);
    const unsigned group = in[0] << 16 | in[1] << 8 | in[2];
    *out++ = kBase64[group >> 18];
    *out++ = kBase64[group >> 12 & 63];
    *out++ = kBase64[group >> 6 & 63];
    *out++ = kBase64[group & 63];
  };
  for (; bytes.size() >= 3; bytes.remove_prefix(3)) put(bytes.data());
  if (padding > 0) put(concat(bytes, '\0').c_str());
  return text.replace(text.size() - padding, padding, padding, '=');
}

// A stray character decodes as something, and the checksum then fails.
std::string from_base64(std::string_view text) {
  std::array<unsigned char, 256> values{};
  for (std::size_t i = 0; i < kBase64.size(); ++i) values[kBase64[i]] = static_cast<unsigned char>(i);
  std::string bytes(text.size() / 4 * 3, '\0');
  const auto* in = reinterpret_cast<const unsigned char*>(text.data());
  for (char *out = bytes.data(), *end = out + bytes.size(); out != end; out += 3, in += 4) {
    const unsigned group = values[in[0]] << 18 | values[in[1]] << 12 | values[in[2]] << 6 | values[in[3]];
    out[0] = static_cast<char>(group >> 16);
    out[1] = static_cast<char>(group >> 8);
    out[2] = static_cast<char>(group);
  }
  if (!bytes.empty()) bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  return bytes;
}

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
  const auto& bytes = snapshot.storage.emplace_back(from_base64(data));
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
  const auto piped =
      !mapped && mapped.error().code == EINVAL ? TRY(read_file(path, std::size_t{512} << 20)) : "";
  if (!mapped && mapped.error().code != EINVAL) {
    return fail(mapped.error().message, "; --before takes what `lane-evidence snapshot` printed");
  }
  auto snapshot = snapshot_in(mapped ? mapped->bytes() : piped);
  if (snapshot) return snapshot;
  return fail(path, ' ', snapshot.error().message,
              "; --before takes what `lane-evidence snapshot` printed, whole");
}

}  // namespace lanekeep::evidence
