#include "lane/proof/envelope.hpp"

#include <algorithm>

#include "common/sys/base64.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::proof {
namespace {

constexpr std::string_view kPayloadType = "application/vnd.in-toto+json";

// DSSE allows either alphabet.
std::string from_either_base64(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  auto bytes = from_base64(text);
  if (bytes.empty()) throw std::invalid_argument("a field is not base64");
  return bytes;
}

Result<Envelope> parse_envelope(std::string_view line) {
  const auto json = parse_json(line);
  if (!json) return fail("its note is not an envelope");
  return decoding("envelope", [&] {
    if (json->at("payloadType").get_ref<const std::string&>() != kPayloadType)
      throw std::invalid_argument("it holds no in-toto statement");
    const auto& signatures = json->at("signatures").get_ref<const Json::array_t&>();
    if (signatures.size() > kMostSignatures)
      throw std::length_error(concat("it has more than ", kMostSignatures, " signatures"));
    Envelope envelope{from_either_base64(json->at("payload").get<std::string>())};
    for (const auto& signature : signatures)
      envelope.signatures.push_back(from_either_base64(signature.at("sig").get<std::string>()));
    return envelope;
  });
}

}  // namespace

std::string signed_bytes(std::string_view payload) {
  return concat("DSSEv1 ", kPayloadType.size(), ' ', kPayloadType, ' ', payload.size(), ' ', payload);
}

std::string to_line(const Envelope& envelope) {
  auto signatures = Json::array();
  // A key's id is an unsigned hint that verifiers spell differently. Without one, each tries its keys.
  for (const auto& signature : envelope.signatures)
    signatures.push_back({{"keyid", ""}, {"sig", to_base64(signature)}});
  const Json json{
      {"payloadType", kPayloadType}, {"payload", to_base64(envelope.payload)}, {"signatures", signatures}};
  return to_json_text(json) + '\n';
}

Result<std::vector<Result<Envelope>>> envelopes_in(std::string_view note) {
  if (note.size() > kLongestNote) return fail("its note is over ", format_size(kLongestNote));
  const auto lines = split(note, '\n');
  if (lines.size() > kMostEnvelopes) return fail("its note has more than ", kMostEnvelopes, " lines");
  std::vector<Result<Envelope>> envelopes;
  envelopes.reserve(lines.size());
  for (const auto& line : lines) envelopes.push_back(parse_envelope(line));
  return envelopes;
}

}  // namespace lanekeep::proof
