// The input is the body of a server's answer to a renewal, a stored sign-in, or the claims in a token.
#include "broker/sign_in.hpp"

#include <algorithm>

#include "common/sys/base64.hpp"
#include "common/sys/file.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::sign_ins {
namespace {

using broker::SignIn;

SignIn earlier() {
  return {"made-up-access",  "made-up-refresh",  "https://auth.lane.test/token",
          "client",          {{"Account", "1"}}, 7,
          "lane login codex"};
}

std::string stored(const SignIn& sign_in) {
  static const auto path = scratch_folder() + "/codex";
  sure(sign_in.save(path));
  return sure(read_file(path));
}

bool fits_a_header(std::string_view token) {
  return !token.empty() && std::ranges::all_of(token, [](char byte) { return byte > ' ' && byte <= '~'; });
}

void check_expiry(const SignIn& sign_in) {
  bool has_expired = false;
  for (const std::int64_t time : {std::int64_t{0}, std::int64_t{1'800'000'000}, INT64_MAX}) {
    REQUIRE(sign_in.expires_by(time) || !has_expired);
    has_expired = sign_in.expires_by(time);
  }
}

void check_renewal(int status, std::string_view body) {
  auto sign_in = earlier();
  if (const auto taken = sign_in.take_renewal(status, body); !taken) {
    REQUIRE(sign_in.access_token == earlier().access_token &&
            sign_in.refresh_token == earlier().refresh_token);
    // The lane is told this message, so it must not depend on the body.
    REQUIRE(taken.error().message == earlier().take_renewal(status, "").error().message);
    return;
  }
  REQUIRE(status == 200);
  REQUIRE(fits_a_header(sign_in.access_token) && fits_a_header(sign_in.refresh_token));
  check_expiry(sign_in);
  auto again = sure(SignIn::parse(stored(sign_in)));
  REQUIRE(again.access_token == sign_in.access_token && again.refresh_token == sign_in.refresh_token);
  // An answer can replace the tokens, and nothing else.
  REQUIRE(again.token_url == earlier().token_url && again.fields == earlier().fields);
}

void check(std::string_view input) {
  for (const int status : {200, 400, 500}) check_renewal(status, input);
  check_expiry({.access_token = concat("a.", to_base64(input), ".c")});
  const auto parsed = SignIn::parse(input);
  if (!parsed) {
    REQUIRE(parsed.error().message == SignIn::parse("").error().message);
    return;
  }
  const auto text = stored(*parsed);
  REQUIRE(stored(sure(SignIn::parse(text))) == text);
}

Strings seeds() {
  return {stored(earlier()),
          R"({"access_token":"a.eyJleHAiOjF9.c","refresh_token":"next","expires_in":3600})",
          R"({"access_token":"a\r\nHost: other","token_url":"http://other.lane.test"})",
          R"({"access_token":"a\u007f"})",
          R"({"exp":1800000000.5})",
          R"({"error":"invalid_grant"})"};
}

const Registration kTarget{
    "sign_in", {check, seeds, R"("exp": "access_token": "refresh_token": \u0000 \n null -1 1e99 [] {})"}};

}  // namespace
}  // namespace lanekeep::fuzz::sign_ins
