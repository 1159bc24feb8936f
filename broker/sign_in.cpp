#include "broker/sign_in.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "common/sys/base64.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::broker {
namespace {

constexpr int kSignInVersion = 1;

void sign_in_fields(auto& sign_in, const auto& visit) {
  visit("access_token", sign_in.access_token);
  visit("refresh_token", sign_in.refresh_token);
  visit("token_url", sign_in.token_url);
  visit("client_id", sign_in.client_id);
  visit("fields", sign_in.fields);
  visit("renewed", sign_in.renewed);
  visit("command", sign_in.command);
}

}  // namespace

// The parser's own messages quote the text.
Result<SignIn> SignIn::parse(std::string_view text) {
  const auto json = parse_json(text).value_or(Json());
  auto parsed = decoding("sign-in", [&] {
    if (json.at("version") != kSignInVersion) throw std::invalid_argument("another version");
    SignIn sign_in;
    sign_in_fields(sign_in, [&](const char* name, auto& field) { json.at(name).get_to(field); });
    return sign_in;
  });
  if (!parsed)
    return fail("the sign-in is damaged, or was written by a newer lanekeep; run `lane login` again");
  return parsed;
}

Result<> SignIn::save(const std::string& path) const {
  Json json{{"version", kSignInVersion}};
  sign_in_fields(*this, [&](const char* name, const auto& field) { json[name] = field; });
  const auto draft = path + ".new";
  const auto file = TRY(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC));
  auto saved = write_all(file.get(), to_json_text(json, 2) + '\n');
  if (saved && (::fsync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0))
    saved = fail_errno("cannot write ", path);
  if (!saved) ::unlink(draft.c_str());
  return saved;
}

Result<UniqueFd> SignIn::lock(const std::string& path) {
  auto file = TRY(open_file(path + ".lock", O_WRONLY | O_CREAT));
  if (::flock(file.get(), LOCK_EX) != 0) return fail_errno("cannot lock ", path);
  return file;
}

Result<> SignIn::take_renewal(int status, std::string_view body) {
  if (status == 400 || status == 401)
    return fail("it has lapsed; the operator must run `", command, "` again");
  const auto tokens = parse_json(body).value_or(Json());
  const auto token = [&](const char* name) {
    const std::string text = tokens.contains(name) && tokens[name].is_string() ? tokens[name] : "";
    return std::ranges::any_of(text, [](unsigned char byte) { return byte <= ' ' || byte > '~'; }) ? ""
                                                                                                   : text;
  };
  if (status != 200 || token("access_token").empty())
    return fail("the server answered ", status, ", and gave no token");
  access_token = token("access_token");
  if (!token("refresh_token").empty()) refresh_token = token("refresh_token");
  return {};
}

bool SignIn::expires_by(std::int64_t time) const {
  auto parts = split(access_token, '.');
  if (parts.size() != 3) return false;
  std::ranges::replace(parts[1], '-', '+');
  std::ranges::replace(parts[1], '_', '/');
  const auto claims = parse_json(from_base64(parts[1])).value_or(Json());
  return claims.contains("exp") && claims["exp"].is_number() && claims["exp"] <= time;
}

}  // namespace lanekeep::broker
