#include "common/secrets/file_names.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/git/wildcard.hpp"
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

constexpr std::size_t kMarkLength = 3;

// A few characters of a name as a number below 4,096, whatever their letter case.
constexpr std::uint32_t mark_of(std::string_view characters) {
  std::uint32_t mark = 0;
  for (const char c : characters) mark = mark << 8 | static_cast<unsigned char>(c | 0x20);
  return mark * 2654435761U >> 20;
}

// How each wildcard ends, or how it starts if it ends in `*`. Every name of a work tree is asked about when a
// lane starts, and these rule out nearly all of them at once.
constexpr auto kMarks = [] {
  std::array<bool, 4096> marks{};
  for (auto [names, what] : kNameRules) {
    while (!names.empty() && !what.empty()) {
      const auto name = names.substr(0, names.find(' '));
      marks.at(mark_of(name.substr(name.ends_with('*') ? 0 : name.size() - kMarkLength, kMarkLength))) = true;
      names.remove_prefix(std::min(names.size(), name.size() + 1));
    }
  }
  return marks;
}();

bool has_a_mark(std::string_view name) {
  return name.size() >= kMarkLength && (kMarks[mark_of(name.substr(0, kMarkLength))] ||
                                        kMarks[mark_of(name.substr(name.size() - kMarkLength))]);
}

}  // namespace

std::optional<std::string_view> kind_of_secret_file(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  if (!has_a_mark(path)) return std::nullopt;
  const auto name = to_lower(path);
  const auto* row =
      std::ranges::find_if(kNameRules, [&](const NameRule& rule) { return git::fits_any(rule.names, name); });
  if (row == kNameRules.end() || row->what.empty()) return std::nullopt;
  return row->what;
}

}  // namespace lanekeep::secrets
