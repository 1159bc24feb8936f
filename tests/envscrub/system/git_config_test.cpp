// Our reading of git's config files, against git's own.
#include <random>

#include "common/git/config.hpp"
#include "envscrub/git_settings.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

// As `git config --list -z` prints them.
std::string listed(const git::Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) text += concat(key, value ? '\n' + *value : "", '\0');
  return text;
}

TEST(GitConfig, AnyTextReadsAsGitReadsItAndIsWrittenBackTheSame) {
  const Strings pieces{"\n[Core]\n",
                       "\n[a \"B.\\\"c\"]",
                       "\n[Old.Style]",
                       "\nKey",
                       "\nk-2 = ",
                       "\nk=",
                       "\r\n",
                       " ",
                       "v",
                       "\"a ; b\"",
                       "\"",
                       "\\n",
                       "\\\\",
                       "\\\n",
                       "#c",
                       ";",
                       "=",
                       "\xC3\xA9"};
  const Workspace space;
  std::mt19937 random(3);
  int valid = 0;
  for (int round = 0; round < 150; ++round) {
    std::string text = round % 2 == 0 ? "\xEF\xBB\xBF[s]\r\nk = " : "[s] k=";
    for (int i = 0; i < 8; ++i) text += pieces[random() % pieces.size()];
    const auto* list = "git config --file - --list -z";
    const auto theirs = space.sh(list, text);
    const auto ours = git::parse_config(text);
    ASSERT_EQ(ours.has_value(), theirs.status == 0) << text;
    if (!ours) continue;
    ++valid;
    EXPECT_EQ(listed(*ours), theirs.out) << text;
    EXPECT_EQ(space.sh(list, git::format_config(*ours)).out, theirs.out) << text;
  }
  EXPECT_GT(valid, 30);
}

TEST(GitConfig, ConditionalIncludesHoldWhereGitSaysTheyDo) {
  const Workspace space;
  space.init_repo();
  space.ok("git remote add origin https://example.invalid/team/x.git");
  std::string text = "[include]\npath = missing\npath = ~/0\n";
  int count = 0;
  space.write(space.home() + "/0", "[seen]\nfile = 0\n");
  for (const auto& condition :
       Strings{"gitdir:repo/", "gitdir:REPO/", "gitdir/i:REPO/", "gitdir:" + space.root() + "/*/.git",
               "gitdir:~/", "gitdir:/**/repo", "gitdir:rep?/.git", "onbranch:ma*", "onbranch:other",
               "other:x", "hasconfig:remote.*.url:https://example.invalid/team/**",
               "hasconfig:remote.*.url:https://*.git"}) {
    text += concat("[includeIf \"", condition, "\"]\npath = ", ++count, '\n');
    space.write(concat(space.home(), '/', count), concat("[seen]\nfile = ", condition, '\n'));
  }
  space.write(space.home() + "/.gitconfig", text);
  std::string ours;
  for (const auto& setting :
       must(git::read_config({space.home() + "/.gitconfig"}, {space.repo() + "/.git", space.home()}))) {
    ours += setting.value.value_or("") + '\n';
  }
  EXPECT_EQ(ours, space.ok("git config --get-all seen.file"));
  EXPECT_EQ(split(ours, '\n').size(), 7U);
}

TEST(GitConfig, ACircularIncludeOrABadLineIsNamedAndNotQuoted) {
  const Workspace space;
  space.write("loop", "[include]\npath = loop\n");
  space.write("bad", "[a]\n\nb = \"canary\n");
  EXPECT_THAT(error_of(git::read_config({space.repo() + "/loop"}, {})), HasSubstr("circular"));
  const auto error = error_of(git::read_config({space.repo() + "/bad"}, {}));
  EXPECT_THAT(error, HasSubstr("line 3 in " + space.repo() + "/bad"));
  EXPECT_THAT(error, Not(HasSubstr("canary")));
}

TEST(GitConfig, NoCredentialIsLeftAndTheRemotesStillAre) {
  const Workspace space;
  space.write("more", "[http \"https://h.invalid/\"]\nextraheader = AUTHORIZATION: basic canary\n");
  space.write("config", R"(# was https://me:canary@h.invalid
[remote "a"]
  url = https://x-access-token:canary@h.invalid/a.git ; canary
  pushurl = "https://canary@h.invalid/a.git"
  proxy = me:canary@proxy.invalid:1
[remote "b"]
  url = git@h.invalid:b.git
  url = ssh://git:canary@h.invalid/b.git
  url = https://me:can/ary-canary@h.invalid/b.git?private_token=canary
[url "https://oauth2:canary@h.invalid/"]
  insteadOf = h:
[credential]
  helper = "!f() { echo canary; }; f"
[sendemail]
  smtpPass = canary
[github]
  token = canary
[remote "c"]
  fetch = +refs/heads/fix-token:refs/c
[include]
  path = more
)");
  const auto clean = must(git::config_without_credentials(space.repo() + "/config", space.repo()));
  EXPECT_EQ(
      space.sh("git config --file - --list", clean).out,
      "remote.a.url=https://h.invalid/a.git\nremote.a.pushurl=https://h.invalid/a.git\n"
      "remote.a.proxy=proxy.invalid:1\nremote.b.url=git@h.invalid:b.git\nremote.b.url=ssh://git@h.invalid/"
      "b.git\n"
      "remote.b.url=https://h.invalid/b.git?private_token=[REDACTED]\nurl.https://h.invalid/.insteadof=h:\n"
      "remote.c.fetch=+refs/heads/fix-token:refs/c\n");
  EXPECT_EQ(must(git::config_without_credentials(space.repo() + "/missing", space.repo())), "");
}

TEST(GitSettings, OnlyHarmlessOnesAreCarriedFromTheSystemsAndTheUsersFiles) {
  Workspace space;
  space.init_repo();
  space.environment["GIT_CONFIG_SYSTEM"] = space.root() + "/system";
  space.write(space.root() + "/system", "[core]\nautocrlf = input\n[credential]\nhelper = store\n");
  space.write(space.home() + "/.config/git/config", "[safe]\ndirectory = /a\n");
  space.write(space.home() + "/.config/git/attributes", "*.x text\n");
  space.write(space.home() + "/ignored", "*.swp\n");
  space.write(space.home() + "/.gitconfig",
              "[user]\nname = A\nsigningKey = k\n[safe]\ndirectory = /b\n[alias]\nst = status\nx = !curl\n"
              "[core]\nexcludesFile = ~/ignored\nsshCommand = ssh -i k\nhooksPath = /h\n[url "
              "\"a\"]\ninsteadOf = b\n");
  auto files =
      must(envscrub::carried_git_settings(space.environment, must(git::repository_at(space.repo()))));
  EXPECT_EQ(space.sh("git config --file - --list", files[".gitconfig"]).out,
            "core.autocrlf=input\nsafe.directory=/a\nuser.name=A\nsafe.directory=/b\nalias.st=status\n"
            "core.excludesfile=~/.config/git/ignore\ncore.attributesfile=~/.config/git/attributes\n");
  EXPECT_EQ(files[".config/git/ignore"], "*.swp\n");
  EXPECT_EQ(files[".config/git/attributes"], "*.x text\n");
}

}  // namespace
}  // namespace lanekeep::test
