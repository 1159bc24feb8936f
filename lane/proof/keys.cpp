#include "lane/proof/keys.hpp"

#include "common/sys/base64.hpp"
#include "common/sys/install.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::proof {
namespace {

constexpr std::size_t kLongestKeyFile = std::size_t{64} << 10;
constexpr std::size_t kMostKeys = 64;

// `names` are those of the keys in the request.
Result<Json> ask_signer(const Json& request, const Strings& names) {
  // With no variables, since some of OpenSSL's name code for it to load.
  const Program signer{.argv = {TRY(this_install()).libexec("lane-signer")}, .environment = Environment{}};
  const auto input = to_json_text(request);
  auto answer = TRY(parse_json(TRY(output_of(signer, {.input = input}))));
  if (!answer.contains("error")) return answer;
  return fail("cannot use the key ", names.at(answer.value("key", std::size_t{0})), ": ",
              answer.value("error", ""));
}

Json signing_request(const std::string& pem, const Strings& payloads) {
  auto messages = Json::array();
  for (const auto& payload : payloads) messages.push_back(to_base64(signed_bytes(payload)));
  return {{"key", to_base64(pem)},
          {"password", to_base64(variable("LANEKEEP_KEY_PASSWORD"))},
          {"messages", messages}};
}

}  // namespace

Result<PublicKeys> PublicKeys::load(const Strings& paths) {
  if (paths.empty()) return fail("no key to check with; give a public key with --key FILE");
  if (paths.size() > kMostKeys) return fail("there are more than ", kMostKeys, " keys");
  PublicKeys keys;
  keys.names_ = paths;
  for (const auto& path : paths) keys.pems_.push_back(TRY(read_file(path, kLongestKeyFile)));
  TRY(keys.signers_of({}));
  return keys;
}

Result<std::vector<std::optional<std::string>>> PublicKeys::signers_of(
    const std::vector<Envelope>& envelopes) const {
  Json request{{"keys", Json::array()}, {"items", Json::array()}};
  for (const auto& pem : pems_) request["keys"].push_back(to_base64(pem));
  for (const auto& [payload, signatures] : envelopes) {
    Json item{{"message", to_base64(signed_bytes(payload))}, {"signatures", Json::array()}};
    for (const auto& signature : signatures) item["signatures"].push_back(to_base64(signature));
    request["items"].push_back(std::move(item));
  }
  const auto answer = TRY(ask_signer(request, names_));
  return decoding("answer of lane-signer", [&] {
    std::vector<std::optional<std::string>> signers(envelopes.size());
    for (std::size_t i = 0; i < signers.size(); ++i) {
      if (const auto& key = answer.at("signers").at(i); key.is_number_unsigned())
        signers[i] = names_.at(key.get<std::size_t>());
    }
    return signers;
  });
}

Result<PrivateKey> PrivateKey::load(const std::string& path) {
  PrivateKey key;
  key.path_ = path;
  key.pem_ = TRY(read_file(path, kLongestKeyFile));
  key.public_half_.names_ = {path};
  key.public_half_.pems_ = {TRY(ask_signer(signing_request(key.pem_, {}), {path})).value("public", "")};
  return key;
}

Result<std::vector<Envelope>> PrivateKey::sign(const Strings& payloads) const {
  const auto answer = TRY(ask_signer(signing_request(pem_, payloads), {path_}));
  return decoding("answer of lane-signer", [&] {
    std::vector<Envelope> envelopes;
    envelopes.reserve(payloads.size());
    for (std::size_t i = 0; i < payloads.size(); ++i)
      envelopes.push_back({payloads[i], {from_base64(answer.at("signatures").at(i).get<std::string>())}});
    return envelopes;
  });
}

}  // namespace lanekeep::proof
