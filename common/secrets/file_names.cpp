#include "common/secrets/file_names.hpp"

#include <algorithm>
#include <array>

#include "common/git/wildcard.hpp"
#include "common/sys/path.hpp"
#include "common/sys/text.hpp"

namespace lanekeep::secrets {
namespace {

struct NameRule {
  std::string_view names;  // Wildcards in lower case, separated by spaces.
  std::string_view what;   // Empty: harmless after all.
};

// The first row that fits decides. A .pem or .key file is judged by its content, since many are public.
constexpr auto kNameRules = std::to_array<NameRule>({
    {"*.example *.sample *.template *.dist", ""},
    {".env .env.* *.env", "an environment file"},
    {"id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk ssh_host_*_key *.ppk",
     "an SSH private key"},
    {"*.p12 *.pfx *.p8 *.jks *.keystore *.keytab *.kdbx secring.gpg master.key", "a key file"},
    {".netrc _netrc .git-credentials .pgpass .pypirc .htpasswd", "a file of passwords"},
    {"*.tfstate *.tfstate.backup", "Terraform's state, which holds secrets"},
});

}  // namespace

std::optional<std::string_view> kind_of_secret_file(std::string_view path) {
  const auto name = to_lower(name_of(path));
  const auto* row =
      std::ranges::find_if(kNameRules, [&](const NameRule& rule) { return git::fits_any(rule.names, name); });
  if (row == kNameRules.end() || row->what.empty()) return std::nullopt;
  return row->what;
}

}  // namespace lanekeep::secrets
