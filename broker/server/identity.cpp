#include "broker/server/identity.hpp"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>

#include "broker/address.hpp"

namespace lanekeep::broker {
namespace {

constexpr long kSecondsInDay = 24L * 60 * 60;

using Extensions = std::vector<std::pair<int, std::string>>;

struct Certified {
  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  std::unique_ptr<X509, decltype(&X509_free)> certificate{X509_new(), X509_free};
};

bool certify(const Certified& subject, const char* name, const Certified& issuer, Extensions extensions) {
  X509* made = subject.certificate.get();
  if (made == nullptr || !subject.key) return false;
  X509_set_version(made, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(made), &subject == &issuer ? 1 : 2);
  X509_gmtime_adj(X509_getm_notBefore(made), -kSecondsInDay);  // A guest's clock may lag.
  X509_gmtime_adj(X509_getm_notAfter(made), 90 * kSecondsInDay);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "O", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
  X509_set_issuer_name(made, X509_get_subject_name(issuer.certificate.get()));
  X509_set_pubkey(made, subject.key.get());

  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer.certificate.get(), made, nullptr, nullptr, 0);
  // Python insists on both identifiers.
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  extensions.emplace_back(NID_authority_key_identifier, "keyid:always");
  for (const auto& [nid, value] : extensions) {
    const std::unique_ptr<X509_EXTENSION, decltype(&X509_EXTENSION_free)> extension(
        X509V3_EXT_conf_nid(nullptr, &context, nid, value.c_str()), X509_EXTENSION_free);
    if (!extension || X509_add_ext(made, extension.get(), -1) != 1) return false;
  }
  return X509_sign(made, issuer.key.get(), EVP_sha256()) > 0;
}

}  // namespace

Result<Identity> make_identity(const Strings& hosts) {
  Strings names;
  for (const auto& host : hosts) names.push_back((Address::parse(host) ? "IP:" : "DNS:") + host);
  const Certified authority;
  const Certified server;
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new(BIO_s_mem()), BIO_free);
  SSL_CTX* context = SSL_CTX_new(TLS_server_method());
  const bool made = certify(authority, "lanekeep, for one lane", authority,
                            {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                             {NID_key_usage, "critical,keyCertSign"}}) &&
                    certify(server, "lanekeep broker", authority,
                            {{NID_basic_constraints, "critical,CA:FALSE"},
                             {NID_key_usage, "critical,digitalSignature"},
                             {NID_ext_key_usage, "serverAuth"},
                             {NID_subject_alt_name, join(names, ",")}}) &&
                    context != nullptr && SSL_CTX_use_certificate(context, server.certificate.get()) == 1 &&
                    SSL_CTX_use_PrivateKey(context, server.key.get()) == 1 && pem &&
                    PEM_write_bio_X509(pem.get(), authority.certificate.get()) == 1;
  if (!made) return fail("cannot make a certificate for ", join(hosts, ", "));
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  char* text = nullptr;
  const auto size = BIO_get_mem_data(pem.get(), &text);
  return Identity{context, {text, static_cast<std::size_t>(size)}};
}

}  // namespace lanekeep::broker
