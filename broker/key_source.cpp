#include "broker/key_source.hpp"

#include <algorithm>

#include "broker/lane_reach.hpp"
#include "broker/sign_in.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kLongestKey = std::size_t{64} << 10;
constexpr auto kTimeToUnlock = std::chrono::minutes(2);

Result<std::string> ask_1password(const std::string& reference, const Setting& setting) {
  const LaneReach reach(setting);
  const auto op = reach.program("op");
  if (!op) return fail("1Password's CLI is needed: ", op.error().message);
  return output_of({.argv = {*op, "read", "--no-newline", reference},
                    .environment = reach.safe_environment(setting.environment),
                    .folder = "/",
                    .dies_with_parent = true},
                   {.timeout = kTimeToUnlock, .limit = kLongestKey});
}

Result<std::string> read_source(const Secret& secret, const Setting& setting) {
  if (secret.from.starts_with("op://")) return ask_1password(secret.from, setting);
  if (const auto path = key_file_of(secret, setting.environment)) {
    if (LaneReach(setting).touches(*path)) return fail("the lane could read that file; keep it elsewhere");
    return read_file(*path, kLongestKey);
  }
  const auto found = setting.environment.find(secret.from.substr(4));
  if (found == setting.environment.end()) return fail("that variable is not set; export it first");
  if (found->second.size() > kLongestKey) return fail("it is longer than ", kLongestKey >> 10, " KiB");
  return found->second;
}

Result<std::string> usable_key(const Secret& secret, const Setting& setting) {
  if (secret.credential == Credential::kEndpoint) return std::string();
  auto stored = TRY(read_source(secret, setting));
  if (secret.credential == Credential::kSignIn) return TRY(SignIn::parse(stored)).access_token;
  std::string key(trim(without_bom(stored)));
  if (key.empty()) return fail("it is empty");
  if (secret.as_file) return stored;  // The command's own format decides what its bytes mean.
  if (key.find('\0') != std::string::npos) return fail("it holds a zero byte; save it as UTF-8 text");
  if (!secret.upstream.empty() && std::ranges::any_of(key, [](unsigned char byte) { return byte < ' '; })) {
    return fail("it must be one line, holding the key alone");
  }
  return key;
}

}  // namespace

Result<std::string> resolve_key(const Secret& secret, const Setting& setting) {
  auto key = usable_key(secret, setting);
  if (key) return key;
  return fail("cannot read ", secret.name, " from ", printable(secret.from), ": ",
              printable(key.error().message));
}

std::optional<std::string> key_file_of(const Secret& secret, const Environment& environment) {
  if (!secret.from.starts_with("file:")) return std::nullopt;
  const auto path = secret.from.substr(5);
  if (path.starts_with("~/")) return variable(environment, "HOME") + path.substr(1);
  return path_join(current_folder().value_or("/"), path);
}

}  // namespace lanekeep::broker
