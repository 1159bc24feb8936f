#include "broker/server/system_authorities.hpp"

#include <openssl/x509.h>

#include <array>
#include <set>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::broker {
namespace {

// For an OpenSSL that was built for another distribution.
constexpr std::array kUsualBundles{"/etc/ssl/certs/ca-certificates.crt",
                                   "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                   "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

// Such as 5ad8a5d6.0.
bool is_named_by_hash(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == 8 && name[8] == '.' && parse_number(name.substr(9));
}

}  // namespace

std::string authorities_in(const std::string& bundle, const Strings& folders) {
  std::set<std::string> texts{read_file(bundle).value_or("")};  // A certificate often has two names.
  for (const auto& folder : folders) {
    for (const auto& name : list_folder(folder).value_or(Strings{})) {
      if (is_named_by_hash(name)) texts.insert(read_file(path_join(folder, name)).value_or(""));
    }
  }
  texts.erase("");
  return join({texts.begin(), texts.end()}, "\n");
}

std::string find_system_authorities(const Environment& environment) {
  auto found = authorities_in(X509_get_default_cert_file(), {});
  if (found.empty()) found = authorities_in("", {X509_get_default_cert_dir()});
  for (const auto* bundle : kUsualBundles) {
    if (found.empty()) found = authorities_in(bundle, {});
  }
  return concat(found, '\n', authorities_in("", split(variable(environment, "SSL_CERT_DIR"), ':')));
}

}  // namespace lanekeep::broker
