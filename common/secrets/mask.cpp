#include "common/secrets/mask.hpp"

#include <algorithm>

#include "common/secrets/scanner.hpp"
#include "common/sys/text.hpp"

namespace lanekeep::secrets {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr std::string_view kNameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

constexpr auto kSecretEndings = std::to_array<std::string_view>(
    {"token",         "secret",     "password",    "passwd",     "passphrase",  "smtppass",
     "apikey",        "api-key",    "api_key",     "accesskey",  "access-key",  "access_key",
     "secretkey",     "secret-key", "secret_key",  "privatekey", "private-key", "private_key",
     "authorization", "cookie",     "extraheader", "-signature"});
constexpr auto kSecretNames = std::to_array<std::string_view>({"pass", "pwd", "auth", "sig", "pat", "jwt"});

std::vector<Span> shapes_in(std::string_view text) {
  std::vector<Span> spans;
  ShapeScanner().scan({text}, spans);
  return spans;
}

std::string mask_shapes(std::string_view text) {
  std::string masked;
  std::size_t done = 0;
  for (const auto& span : shapes_in(text)) {
    if (span.begin > done || done == 0) masked += concat(text.substr(done, span.begin - done), kMask);
    done = span.end;
  }
  return concat(masked, text.substr(done));
}

// Over ssh the user's name is an account, and stays. Over anything else it may itself be the token.
std::string replace_user_info(std::string_view text, std::string_view replacement) {
  std::string replaced;
  auto from_stop = text;  // From the next @ or space on. Kept, so that a run of URLs is searched once.
  for (auto mark = text.find("://"); mark != kNone; mark = text.find("://")) {
    const bool ssh = text.substr(0, mark).ends_with("ssh");
    replaced += text.substr(0, mark + 3);
    text.remove_prefix(mark + 3);
    auto at_sign = text.substr(0, text.find_first_of("/ \t\n")).rfind('@');
    // People paste passwords that hold a slash. What follows a host's colon is a number.
    if (const auto colon = text.find_first_of(":/ \t\n[");
        at_sign == kNone && colon != kNone && text[colon] == ':') {
      const auto after = text.find_first_not_of("0123456789", colon + 1);
      if (from_stop.size() > text.size())
        from_stop = text.substr(std::min(text.find_first_of("@ \t\n"), text.size()));
      if (after != kNone && text[after] != '/' && from_stop.starts_with('@'))
        at_sign = text.size() - from_stop.size();
    }
    if (at_sign == kNone) continue;
    const auto colon = text.substr(0, at_sign).find(':');
    if (ssh && colon == kNone) continue;
    replaced += ssh ? concat(text.substr(0, colon), '@') : std::string(replacement);
    text.remove_prefix(at_sign + 1);
  }
  return concat(replaced, text);
}

// NAME=VALUE in a query or a setting, and NAME: VALUE in a header.
std::string mask_named_values(std::string_view text) {
  std::string masked;
  for (auto mark = text.find_first_of("=:"); mark != kNone; mark = text.find_first_of("=:")) {
    const auto before = text.substr(0, mark);
    const auto start = before.find_last_not_of(kNameBytes) + 1;
    const auto name = before.substr(start);
    const bool query = start > 0 && (before[start - 1] == '?' || before[start - 1] == '&');
    // "auth: fix the form" is a commit's subject, and "fix-token:main" a refspec.
    const auto lower = to_lower(name);
    const bool named = text[mark] == '=' || lower.ends_with("authorization") || lower == "cookie" ||
                       lower.starts_with("x-") ||
                       (contains(name, "-") && text.substr(mark).starts_with(": "));
    const auto value = std::min(text.find_first_not_of(" '\"", mark + 1), text.size());
    const bool secret = named && (names_credential(name) || (query && name == "key")) && value < text.size();
    masked += text.substr(0, secret ? value : mark + 1);
    if (secret) masked += kMask;
    text.remove_prefix(secret ? std::min(text.find_first_of(query ? "& \n" : "\n", value), text.size())
                              : mark + 1);
  }
  return concat(masked, text);
}

}  // namespace

std::optional<std::string_view> credential_in(std::string_view text) {
  const auto spans = shapes_in(text);
  if (spans.empty()) return std::nullopt;
  return spans.front().name;
}

bool names_credential(std::string_view name) {
  const auto lower = to_lower(name);
  return std::ranges::any_of(kSecretEndings, [&](auto ending) { return lower.ends_with(ending); }) ||
         std::ranges::find(kSecretNames, lower) != kSecretNames.end();
}

std::string mask_credentials(std::string_view text) {
  return mask_shapes(mask_named_values(replace_user_info(text, concat(kMask, '@'))));
}

std::string without_credentials(std::string_view text) {
  return mask_shapes(mask_named_values(replace_user_info(text, "")));
}

}  // namespace lanekeep::secrets
