// A throw-away world for one test: a user, a HOME, a repository and the built programs.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep {
void PrintTo(const Captured& captured, std::ostream* out);
}

namespace lanekeep::test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

// The value, or else the end of the test, with the error as its failure.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return detail::unwrap(result);
}

// The error's message, or "(no error)".
template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "(no error)" : result.error().message;
}

// EXPECT_THAT(space.sh("false"), Exits(1)); a failure shows the output.
inline auto Exits(int status) { return ::testing::Field("status", &Captured::status, status); }

enum class User { kRoot, kOrdinary };

// Both when the tests run as root; otherwise the ordinary user alone.
std::vector<User> available_users();
User current_user();

std::string source_path(std::string_view relative);
bool in_ci();

class Workspace {
 public:
  explicit Workspace(User user = current_user());

  [[nodiscard]] const std::string& root() const { return folder_.path(); }
  [[nodiscard]] std::string home() const { return root() + "/home"; }
  [[nodiscard]] std::string repo() const { return root() + "/repo"; }  // An empty folder at first.
  // The build tree, or a copy of its programs where the user cannot reach it.
  [[nodiscard]] const Install& install() const { return install_; }

  // Makes repo() a repository on `main` with one commit: README.md, src/main.c, and a .gitignore of /build/.
  void init_repo() const;

  // `sh -c SCRIPT` as the user, in repo(), with `environment`. For `spawn`, or to adjust first.
  [[nodiscard]] Program shell(const std::string& script) const;
  Captured sh(const std::string& script,
              std::string_view input = {}) const;  // NOLINT(modernize-use-nodiscard)
  // The script's stdout. It runs under `set -e`, and a failure ends the test.
  std::string ok(const std::string& script) const;  // NOLINT(modernize-use-nodiscard)

  // Paths are absolute or relative to repo(). What is written belongs to the user.
  void write(const std::string& path, std::string_view content) const;
  [[nodiscard]] std::string read(const std::string& path) const;
  [[nodiscard]] bool exists(const std::string& path) const;

  // HOME, a PATH of the built programs and the system's, LANG, and a git identity. Nothing of the caller's.
  Environment environment;
  std::chrono::seconds timeout{120};

 private:
  TempFolder folder_;
  std::optional<Account> account_;
  Install install_;
};

// A fixture whose tests run once for each available user:
//   using Files = ForEachUser;  FOR_EACH_USER(Files);  TEST_P(Files, HomeIsUnseen) { space.sh(...); }
class ForEachUser : public ::testing::TestWithParam<User> {
 protected:
  Workspace space{GetParam()};
};

#define FOR_EACH_USER(Suite)                                             \
  INSTANTIATE_TEST_SUITE_P(                                              \
      , Suite, ::testing::ValuesIn(::lanekeep::test::available_users()), \
      [](const auto& user) { return user.param == ::lanekeep::test::User::kRoot ? "Root" : "Ordinary"; })

}  // namespace lanekeep::test
