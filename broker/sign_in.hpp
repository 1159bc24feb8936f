// An OAuth sign-in of the broker's own. It lies in lanekeep's state, where the brokers of all lanes share it.
#pragma once

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::broker {

struct SignIn {
  std::string access_token;
  std::string refresh_token;  // It works once.
  std::string token_url;
  std::string client_id;
  Environment fields;        // Header fields that go with the token.
  std::int64_t renewed = 0;  // In seconds since 1970.
  std::string command;       // What the operator runs to sign in again.

  static Result<SignIn> parse(std::string_view text);
  // Returns once it is on the disk.
  [[nodiscard]] Result<> save(const std::string& path) const;
  // Held by whoever replaces the file. It waits for any other holder.
  static Result<UniqueFd> lock(const std::string& path);

  // Takes the tokens from the server's answer to a renewal. On failure nothing has changed.
  [[nodiscard]] Result<> take_renewal(int status, std::string_view body);

  // By the token's own `exp`. One that has none is renewed when the server refuses it.
  [[nodiscard]] bool expires_by(std::int64_t time) const;
};

}  // namespace lanekeep::broker
