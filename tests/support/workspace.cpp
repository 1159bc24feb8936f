#include "tests/support/workspace.hpp"

#include <pwd.h>
#include <sys/stat.h>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep {

void PrintTo(const Captured& captured, std::ostream* out) {
  *out << "exit " << captured.status << "\n--- stdout\n"
       << captured.out.substr(0, 4000) << "\n--- stderr\n"
       << captured.err.substr(0, 4000);
}

namespace test {
namespace {

// `./dev test` makes this account when it runs as root.
const passwd& ordinary_account() {
  const passwd* entry = ::getpwnam("lanekeep-test");
  if (entry == nullptr) throw std::runtime_error("there is no lanekeep-test account; run ./dev test once");
  return *entry;
}

bool reachable_by_all(const std::string& folder) {
  struct stat status {};
  if (::stat(folder.c_str(), &status) != 0 || (status.st_mode & S_IXOTH) == 0) return false;
  return folder == "/" || reachable_by_all(parent_of(folder));
}

}  // namespace

std::vector<User> available_users() {
  return current_user() == User::kRoot ? std::vector{User::kRoot, User::kOrdinary}
                                       : std::vector{User::kOrdinary};
}

User current_user() { return ::geteuid() == 0 ? User::kRoot : User::kOrdinary; }
std::string source_path(std::string_view relative) { return path_join(LANEKEEP_SOURCE_FOLDER, relative); }
bool in_ci() { return variable("CI") == "true"; }

namespace {

// A test that CI skips is one that nobody runs.
class SkipsFailInCi : public ::testing::EmptyTestEventListener {
  void OnTestEnd(const ::testing::TestInfo& test) override {
    if (in_ci() && test.result()->Skipped()) ADD_FAILURE() << "with CI=true, no test may be skipped";
  }
};

[[maybe_unused]] const bool kWatchingForSkips = [] {
  ::testing::UnitTest::GetInstance()->listeners().Append(new SkipsFailInCi);
  return true;
}();

}  // namespace

// Most projects live outside /tmp, which a lane replaces.
Workspace::Workspace(User user)
    : folder_(must(TempFolder::make(must(real_path("/var/tmp")) + "/lanekeep-test-"))),
      install_{LANEKEEP_BUILD_FOLDER} {
  ::chmod(root().c_str(), 0755);
  must(make_folders(home(), 0700));
  must(make_folders(repo(), 0755));
  std::string name = "root";
  if (user != current_user()) {
    const auto& entry = ordinary_account();
    name = entry.pw_name;
    account_ = Account{entry.pw_uid, entry.pw_gid};
    for (const auto& folder : {root(), home(), repo()}) {
      if (::chown(folder.c_str(), account_->uid, account_->gid) != 0)
        must<void>(fail_errno("chown ", folder));
    }
    if (!reachable_by_all(install_.root)) {
      const auto* script = R"(mkdir "$2"; cd "$1"; for part in bin libexec share; do
                                [ ! -d $part ] || cp -r $part "$2"; done; chmod -R a+rX "$2")";
      must(output_of({.argv = {"sh", "-ec", script, "sh", install_.root, root() + "/install"}}));
      install_.root = root() + "/install";
    }
  } else if (const passwd* entry = ::getpwuid(::geteuid())) {
    name = entry->pw_name;
  }
  environment = {{"HOME", home()},
                 {"USER", name},
                 {"PATH", install_.root + "/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"},
                 {"LANG", "C.UTF-8"},
                 {"GIT_AUTHOR_NAME", "Test"},
                 {"GIT_AUTHOR_EMAIL", "test@example.invalid"},
                 {"GIT_COMMITTER_NAME", "Test"},
                 {"GIT_COMMITTER_EMAIL", "test@example.invalid"}};
}

void Workspace::init_repo() const {
  ok(R"(git init -q -b main; mkdir src; echo sample >README.md; echo /build/ >.gitignore
        echo 'int main(void) { return 0; }' >src/main.c; git add -A; git -c maintenance.auto=false commit -qm first)");
}

Program Workspace::shell(const std::string& script) const {
  return {.argv = {"/bin/sh", "-c", script},
          .environment = environment,
          .folder = repo(),
          .account = account_,
          .new_session = true};
}

Captured Workspace::sh(const std::string& script, std::string_view input) const {
  return must(capture(shell(script), {.input = input, .timeout = timeout}));
}

std::string Workspace::ok(const std::string& script) const {
  auto captured = sh("set -e\n" + script);
  if (captured.status != 0) throw std::runtime_error(script + "\n" + ::testing::PrintToString(captured));
  return std::move(captured.out);
}

void Workspace::write(const std::string& path, std::string_view content) const {
  const auto full = path_join(repo(), path);
  const auto written =
      sh(concat("mkdir -p ", shell_quote(parent_of(full)), " && cat >", shell_quote(full)), content);
  if (written.status != 0) throw std::runtime_error(written.err);
}

std::string Workspace::read(const std::string& path) const {
  return must(read_file(path_join(repo(), path)));
}
bool Workspace::exists(const std::string& path) const { return path_exists(path_join(repo(), path)); }

}  // namespace test
}  // namespace lanekeep
