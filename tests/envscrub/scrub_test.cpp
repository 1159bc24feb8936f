#include "envscrub/scrub.hpp"

#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using envscrub::rule_on;

TEST(Scrub, CredentialsAreDroppedByNameInAnyLetterCase) {
  for (const auto& name : split("GITHUB_TOKEN TOKEN NPM_TOKEN_2 APP_SECRET APP_SECRET_VALUE MY_SECRETS "
                                "SECRET_KEY_BASE DB_PASSWORD PASSWORD "
                                "PGPASSWORD MYSQL_PWD SMTP_PASS OPENAI_API_KEY API_KEY SIGNING_KEY "
                                "GIT_ASKPASS SUDO_ASKPASS SSH_AUTH_SOCK "
                                "DATABASE_URL SENTRY_DSN AWS_ACCESS_KEY_ID AWS_PROFILE "
                                "GOOGLE_APPLICATION_CREDENTIALS AZURE_CLIENT_ID "
                                "CI_JOB_JWT ACTIONS_ID_TOKEN_REQUEST_URL GITHUB_ENV DOCKER_HOST KUBECONFIG "
                                "KUBERNETES_SERVICE_HOST "
                                "NPM_CONFIG__AUTHTOKEN X-API-KEY OP_SESSION_ME",
                                ' ')) {
    EXPECT_FALSE(rule_on(name, "x", {}).kept) << name;
    EXPECT_FALSE(rule_on(to_lower(name), "x", {}).kept) << to_lower(name);
  }
}

TEST(Scrub, WhatRedirectsGitOrInjectsCodeIsDropped) {
  for (const auto& name :
       split("GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_COUNT "
             "GIT_CONFIG_KEY_0 GIT_CONFIG_PARAMETERS GIT_EXEC_PATH GIT_EXTERNAL_DIFF GIT_TRACE2_EVENT "
             "GIT_PAGER LD_PRELOAD LD_AUDIT BASH_ENV ENV BASH_FUNC_git%% PERL5OPT PYTHONSTARTUP",
             ' ')) {
    const auto ruling = rule_on(name, "/some/long/path", {});
    EXPECT_FALSE(ruling.kept) << name;
    EXPECT_FALSE(ruling.secret) << name;
  }
  EXPECT_FALSE(rule_on("NODE_OPTIONS", "--no-warnings -r ./x.js", {}).kept);
  EXPECT_FALSE(rule_on("JAVA_TOOL_OPTIONS", "-javaagent:x.jar", {}).kept);
}

TEST(Scrub, WhatOnlyLooksLikeASecretIsKept) {
  for (const auto& name :
       split("TOKENIZERS_PARALLELISM MAX_TOKENS CLAUDE_CODE_MAX_OUTPUT_TOKENS MAX_TOKEN_COUNT PWD OLDPWD "
             "GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL GIT_COMMIT PATH HOME LANG TERM CI KEYBOARD MONKEY "
             "BYPASS COMPASS SSH_PUBLIC_KEY AWS_REGION LD_LIBRARY_PATH XDG_SESSION_TYPE AUTHOR",
             ' ')) {
    EXPECT_TRUE(rule_on(name, "some value", {}).kept) << name;
  }
  for (const auto& [name, value] : Environment{{"ENV", "production"},
                                               {"GIT_PAGER", "cat"},
                                               {"NODE_OPTIONS", "--max-old-space-size=4096 --trace-warnings"},
                                               {"HTTPS_PROXY", "http://proxy.invalid:3128"},
                                               {"REMOTE", "ssh://git@example.invalid:22/x"},
                                               {"BRANCH", "task-abcdefghijklmnopqrstuvwxyz"},
                                               {"COMMIT", std::string(40, 'a')},
                                               {"CA", "-----BEGIN CERTIFICATE-----\nAAAA"}}) {
    EXPECT_TRUE(rule_on(name, value, {}).kept) << name;
  }
}

TEST(Scrub, ACredentialIsDroppedUnderAnyNameAndTheReasonHoldsNoValue) {
  for (const auto& value :
       {"ghp_" + std::string(36, 'Q'), "Bearer sk-ant-" + std::string(40, 'Q'), "AKIA" + std::string(16, 'Q'),
        concat("postgres://me:QQ@db.invalid/x"), concat("redis://:QQ@db.invalid"),
        concat("-----BEGIN ", "RSA PRIVATE KEY-----\nQQ")}) {
    for (const auto* name : {"NOTES", "PWD", "GIT_DIR"}) {
      const auto ruling = rule_on(name, value, {});
      EXPECT_TRUE(!ruling.kept && ruling.secret) << name << '=' << value;
      EXPECT_THAT(ruling.reason, Not(HasSubstr("QQ")));
    }
  }
}

TEST(Scrub, OnlyAValueThatIsLongEnoughIsWorthRedacting) {
  EXPECT_FALSE(rule_on("USE_TOKEN", "true", {}).secret);
  EXPECT_TRUE(rule_on("MY_TOKEN", "long enough", {}).secret);
}

TEST(Scrub, DropWinsOverKeepAndSetWinsOverAll) {
  const auto scrubbed = envscrub::scrub(
      {{"A_TOKEN", "a"}, {"B_TOKEN", "b"}, {"C_TOKEN", "c"}, {"editor", "vi"}, {"GIT_CONFIG_SYSTEM", "/x"}},
      {.keep = {"A_*", "B_TOKEN"},
       .drop = {"B_TOKEN", "EDITOR"},
       .set = {{"GIT_CONFIG_GLOBAL", "/own"}, {"D_TOKEN", "d"}}});
  EXPECT_EQ(scrubbed, (Environment{{"A_TOKEN", "a"},
                                   {"D_TOKEN", "d"},
                                   {"GH_CONFIG_DIR", "/var/empty"},
                                   {"GIT_CONFIG_GLOBAL", "/own"},
                                   {"GIT_CONFIG_SYSTEM", "/dev/null"},
                                   {"GIT_TERMINAL_PROMPT", "0"}}));
}

}  // namespace
}  // namespace lanekeep::test
