// lane-signer: signs and checks signatures for `lane`, which would start more slowly if it held OpenSSL's
// keys and providers itself. It reads one request as JSON, prints one answer, and opens no file of its own.
// lane/proof/keys.cpp is the other end.
#include <openssl/bio.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/sys/base64.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::proof {
namespace {

constexpr int kFewestRsaBits = 2048;
constexpr const char* kMakeOne = "make one with `openssl genpkey -algorithm ed25519`";

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Buffer = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const unsigned char* bytes_of(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

Buffer reader_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

// Those for which other verifiers agree on the scheme, with nothing in the envelope to name it.
Result<Key> of_a_known_kind(Key key) {
  std::array<char, 64> curve{};
  const bool is_p256 = EVP_PKEY_is_a(key.get(), "EC") == 1 &&
                       EVP_PKEY_get_group_name(key.get(), curve.data(), curve.size(), nullptr) == 1 &&
                       std::string_view(curve.data()) == "prime256v1";
  const bool is_rsa = EVP_PKEY_is_a(key.get(), "RSA") == 1 && EVP_PKEY_get_bits(key.get()) >= kFewestRsaBits;
  if (is_p256 || is_rsa || EVP_PKEY_is_a(key.get(), "ED25519") == 1) return key;
  return fail("it is not Ed25519, ECDSA on P-256, or RSA of ", kFewestRsaBits, " bits or more; ", kMakeOne);
}

Result<Key> private_key(const std::string& pem, std::string password) {
  // With no function, OpenSSL takes the last argument for the password, and so never prompts.
  Key key(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, nullptr, password.data()), EVP_PKEY_free);
  if (key) return of_a_known_kind(std::move(key));
  if (contains(pem, "SIGSTORE") || contains(pem, "COSIGN") || contains(pem, "OPENSSH"))
    return fail("it is in cosign's or OpenSSH's own format; ", kMakeOne);
  if (contains(pem, "ENCRYPTED")) return fail("it is encrypted; put its password in LANEKEEP_KEY_PASSWORD");
  if (contains(pem, "PUBLIC KEY")) return fail("it is a public key; give the private one");
  return fail("it holds no private key in PEM; ", kMakeOne);
}

Result<Key> public_key(const std::string& pem) {
  if (contains(pem, "PRIVATE KEY"))
    return fail("it is a private key; give the public one, from `openssl pkey -in KEY -pubout`");
  if (pem.find("-----BEGIN") != pem.rfind("-----BEGIN"))
    return fail("it holds more than one key; give each in a file of its own");
  std::string no_password;
  Key key(PEM_read_bio_PUBKEY(reader_of(pem).get(), nullptr, nullptr, no_password.data()), EVP_PKEY_free);
  if (!key) return fail("it holds no public key in PEM; make one with `openssl pkey -in KEY -pubout`");
  return of_a_known_kind(std::move(key));
}

// Ed25519 hashes for itself.
const EVP_MD* digest_for(const Key& key) {
  return EVP_PKEY_is_a(key.get(), "ED25519") == 1 ? nullptr : EVP_sha256();
}

Result<std::string> signature_of(const Key& key, const std::string& message) {
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key.get()));
  std::string signature(size, '\0');
  if (!context || EVP_DigestSignInit(context.get(), nullptr, digest_for(key), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     bytes_of(message), message.size()) != 1)
    return fail("OpenSSL could not sign with it");
  signature.resize(size);
  return signature;
}

bool has_signed(const Key& key, const std::string& message, const std::string& signature) {
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return context && EVP_DigestVerifyInit(context.get(), nullptr, digest_for(key), nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(message),
                          message.size()) == 1;
}

Result<std::string> public_half(const Key& key) {
  const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
  if (!buffer || PEM_write_bio_PUBKEY(buffer.get(), key.get()) != 1) return fail("it has no public half");
  std::string pem(BIO_ctrl_pending(buffer.get()), '\0');
  BIO_read(buffer.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

std::string decoded(const Json& text) { return from_base64(text.get_ref<const std::string&>()); }

Result<Json> sign(const Json& request) {
  const auto key = TRY(private_key(decoded(request.at("key")), decoded(request.at("password"))));
  auto signatures = Json::array();
  for (const auto& message : request.at("messages"))
    signatures.push_back(to_base64(TRY(signature_of(key, decoded(message)))));
  return Json{{"public", TRY(public_half(key))}, {"signatures", signatures}};
}

// For each message, the position of the first key that made one of its signatures, or -1.
Result<Json> check(const Json& request) {
  std::vector<Key> keys;
  for (const auto& pem : request.at("keys")) {
    auto key = public_key(decoded(pem));
    if (!key) return Json{{"error", key.error().message}, {"key", keys.size()}};
    keys.push_back(std::move(*key));
  }
  auto signers = Json::array();
  for (const auto& item : request.at("items")) {
    const auto message = decoded(item.at("message"));
    const auto& signatures = item.at("signatures");
    const auto signer = std::ranges::find_if(keys, [&](const Key& key) {
      return std::any_of(signatures.begin(), signatures.end(),
                         [&](const Json& signature) { return has_signed(key, message, decoded(signature)); });
    });
    signers.push_back(signer == keys.end() ? -1 : signer - keys.begin());
  }
  return Json{{"signers", signers}};
}

Result<Json> answer_request() {
  const auto request = TRY(parse_json(TRY(read_all(STDIN_FILENO))));
  return TRY(decoding("request", [&] { return request.contains("key") ? sign(request) : check(request); }));
}

}  // namespace
}  // namespace lanekeep::proof

int main(int argc, char** /*argv*/) {
  using namespace lanekeep;
  if (argc > 1 || ::isatty(STDIN_FILENO) == 1) {
    print_error("lane-signer: `lane commit` and `lane verify` start this program; it is of no use alone\n");
    return 2;
  }
  const auto answer = decoding("answer", [] {
    const auto json = proof::answer_request();
    return to_json_text(json ? *json : Json{{"error", json.error().message}});
  });
  return answer && write_all(STDOUT_FILENO, *answer) ? 0 : 1;
}
