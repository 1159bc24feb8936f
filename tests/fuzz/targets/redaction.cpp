// The input is a known secret, an RE2 pattern, and a stream.
#include <re2/re2.h>

#include "common/secrets/mask.hpp"
#include "envscrub/redactor.hpp"
#include "envscrub/spellings.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::redaction {
namespace {

std::string in_pieces(envscrub::Redactor& redactor, std::string_view stream, std::size_t longest) {
  std::string out;
  for (const auto piece : pieces_of(stream, longest)) redactor.feed(piece, out);
  redactor.finish(out);
  return out;
}

// What stands between the masks. A NUL parts the pieces, since no secret holds one.
std::string left_visible(std::string out) {
  for (auto at = out.find(secrets::kMask); at != std::string::npos; at = out.find(secrets::kMask, at)) {
    out.replace(at, secrets::kMask.size(), 1, '\0');
  }
  return out;
}

void check(std::string_view input) {
  const auto value = take_field(input).substr(0, 64);
  const auto pattern = take_field(input).substr(0, 32);
  envscrub::RedactionRules rules{.values = {value}};
  if (!pattern.empty()) rules.patterns = {pattern};
  auto redactor = envscrub::Redactor::make(rules);
  if (!redactor) return;

  const auto out = redactor->redact(input);
  for (const std::size_t longest : {1, 40}) {
    const auto pieced = in_pieces(*redactor, input, longest);
    REQUIRE(pieced == out, pieced, " against ", out);
  }
  const auto visible = left_visible(out);
  if (!contains(out, secrets::kMask)) {
    REQUIRE(out == input, out);
    REQUIRE(!secrets::credential_in(input));
    re2::StringPiece match;
    const RE2 plain("(?m)" + pattern, RE2::Quiet);
    plain.Match({input.data(), input.size()}, 0, input.size(), RE2::UNANCHORED, &match, 1);
    REQUIRE(match.empty(), pattern);
  }
  for (const auto& spelling : envscrub::spellings_of(value)) REQUIRE(!contains(visible, spelling), out);

  // Whatever came before on the stream, or in an argument, a key that follows is masked.
  const std::string body = "Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7";
  const auto planted = concat(input, " ghp_", body);
  if (contains(input, body)) return;
  REQUIRE(!contains(redactor->redact(planted), body));
  REQUIRE(!contains(secrets::mask_credentials(planted), body));
  REQUIRE(!contains(secrets::without_credentials(planted), body));
}

Strings seeds() {
  const std::string body(40, 'A');
  return {
      fields({"open sesame/1", "", "say open sesame/1, open%20sesame%2F1 or b3BlbiBz\r\nZXNhbWUvMQ==\n"}),
      fields({"a\"é\n😀b", "", R"({"key": "a\"\u00e9\n\ud83d\ude00b"})"}),
      fields({"", "ACME-[0-9]{4}\\b", "ACME-1234 ACME-12345 ACME-9999"}),
      fields({"", R"(^(?i:k|é)+\Q.*\E[[:alpha:]]$)", "KÉ.*x\nk.*"}),
      fields({"", "", concat("x AKIA", body, " \x1B[1msk-", body, " task-", body)}),
      fields({"", "", concat("-----BEGIN TEST KEY-----\n", body, "\nAA==\n-----END TEST KEY-----\nafter")}),
      fields({"", "", concat("-----BEGIN TEST KEY-----\n", body, "\n-----END ", body, "-----\nafter")}),
      fields({"", "", concat("eyJ", body, ".eyJ", body, ".sig and Authorization: Bearer ", body)}),
      fields(
          {"", "", concat("https://me:word@example.com/?token=1&a=b ssh://", body, "@host api-key=", body)})};
}

const Registration kTarget{
    "redaction",
    {check, seeds,
     "ghp_ sk-ant- xoxb- .eyJ :// -----BEGIN -----END CERTIFICATE authorization: basic "
     "_authToken= password= %3D \\n \r\n (?: (?s) (?P<n> \\pL \\x{41} \\z \\A \\B \\C {2,} *?"}};

}  // namespace
}  // namespace lanekeep::fuzz::redaction
