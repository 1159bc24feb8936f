// Variables by name. The first row with a pattern that fits the name, in capitals, decides.
#pragma once

#include <array>
#include <string_view>

namespace lanekeep::envscrub {

enum class Action {
  kKeep,  // Unless the value has a credential's shape.
  kDrop,
  kSecret,  // Dropped, and its value is redacted from logs.
};

struct NameRule {
  Action action;
  std::string_view reason;
  std::string_view patterns;     // Separated by spaces. `*` stands only at a pattern's ends.
  std::string_view only_with{};  // If given, the row applies only to a value that fits one of these.
};

inline constexpr auto kNameRules = std::to_array<NameRule>({
    {Action::kKeep, "names no program of its own", "GIT_PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR", "cat true :"},
    {Action::kDrop, "redirects git",
     "GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY "
     "GIT_ALTERNATE_OBJECT_DIRECTORIES "
     "GIT_NAMESPACE GIT_CONFIG GIT_CONFIG_* GIT_CEILING_DIRECTORIES GIT_DISCOVERY_ACROSS_FILESYSTEM "
     "GIT_GRAFT_FILE "
     "GIT_SHALLOW_FILE GIT_REPLACE_REF_BASE GIT_QUARANTINE_PATH GIT_ATTR_SOURCE GIT_PREFIX GIT_TRACE* "
     "GIT_REDIRECT_* "
     "GIT_CURL_VERBOSE GIT_SSL_NO_VERIFY GIT_ALLOW_PROTOCOL GIT_TEST_* GIT_TERMINAL_PROMPT GH_CONFIG_DIR"},
    {Action::kDrop, "makes git run a program",
     "GIT_SSH GIT_SSH_* GIT_PROXY_COMMAND GIT_EXEC_PATH GIT_EXTERNAL_DIFF* GIT_TEMPLATE_DIR GIT_PAGER "
     "GIT_EDITOR "
     "GIT_SEQUENCE_EDITOR GIT_DIFFTOOL_* GIT_MAN_VIEWER"},
    {Action::kDrop, "injects code into other programs",
     "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES GCONV_PATH BASH_ENV BASH_FUNC_* SHELLOPTS BASHOPTS "
     "PROMPT_COMMAND "
     "PS4 ZDOTDIR PERL5OPT PERL5DB RUBYOPT PYTHONSTARTUP PYTHONINSPECT LUA_INIT* DOTNET_STARTUP_HOOKS"},
    // ENV=production is a stage, and --max-old-space-size is a limit.
    {Action::kDrop, "injects code into other programs", "ENV", "*/* *.* *$* *`*"},
    {Action::kDrop, "injects code into other programs", "NODE_OPTIONS",
     "*--require* -r* *\t-r* *--import* *loader* *--inspect* *--env-file*"},
    {Action::kDrop, "injects code into other programs", "JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS",
     "*-javaagent* *-agentlib* *-agentpath* *-Xbootclasspath* *-XX:On*"},
    {Action::kDrop, "reaches a key agent or asks for a password",
     "*ASKPASS SSH_ASKPASS_* SSH_AUTH_SOCK SSH_AGENT_* GPG_AGENT_INFO GNUPGHOME GNOME_KEYRING_* KRB5CCNAME "
     "KRB5_KTNAME "
     "DBUS_SESSION_BUS_ADDRESS XAUTHORITY VSCODE_GIT_* VSCODE_IPC_*"},
    {Action::kDrop, "says where credentials are kept",
     "*_TOKEN_FILE *_TOKEN_PATH *_KEY_FILE *_KEY_PATH *_KEYFILE *PASSWORD_FILE *PASSFILE *_CREDENTIALS_FILE "
     "NETRC "
     "PGSERVICEFILE PGSSLKEY GIT_SSL_KEY PASSWORD_STORE_* REGISTRY_AUTH_FILE SSLKEYLOGFILE"},
    {Action::kKeep, "only looks like a secret",
     "PWD OLDPWD *PUBLIC_KEY *PUBLISHABLE_KEY *CACHE_KEY *SORT_KEY *PARTITION_KEY *PRIMARY_KEY *FOREIGN_KEY "
     "*TOKEN_LIMIT *TOKEN_COUNT *TOKEN_BUDGET *TOKEN_TTL *TOKEN_URL *TOKEN_ENDPOINT *_PER_TOKEN *EOS_TOKEN "
     "*BOS_TOKEN *PAD_TOKEN *PASSWORD_MIN_LENGTH *PASSWORD_LENGTH"},
    {Action::kSecret, "is named like a credential",
     "*TOKEN *_TOKEN_* TOKEN_* *_SECRET* *SECRET SECRET_* SECRETS *SECRETKEY *PASSWORD *PASSWORD_* *PASSWD "
     "*PASSPHRASE "
     "*_PASS *_PWD SSHPASS *_API_KEY *API_KEY_* *API_KEYS *APIKEY *_KEY *_KEY_BASE *ACCESS_KEY* "
     "*PRIVATE_KEY* "
     "*CREDENTIAL *CREDENTIALS *_CREDS *_AUTH *AUTH_CONFIG *AUTHORIZATION *_PAT *_JWT *_JWT_* *_COOKIE "
     "*_WEBHOOK *_WEBHOOK_URL OP_SESSION_* BW_SESSION"},
    {Action::kSecret, "says how to log in to a database",
     "*DATABASE_URL *DATABASE_URI DB_URL *_DB_URL *_DSN *CONNECTION_STRING* CONNECTIONSTRINGS__* REDIS_URL "
     "MONGO_URL "
     "MONGO_URI MONGODB_URL MONGODB_URI POSTGRES_URL MYSQL_URL AMQP_URL"},
    {Action::kKeep, "is a setting, and grants nothing",
     "AWS_REGION AWS_DEFAULT_REGION AWS_PAGER DOCKER_BUILDKIT"},
    {Action::kDrop, "belongs to a cloud account",
     "AWS_* AZURE_* ARM_CLIENT_* ARM_TENANT_ID ARM_SUBSCRIPTION_ID MSI_ENDPOINT IDENTITY_ENDPOINT "
     "IDENTITY_HEADER "
     "GOOGLE_CLOUD_* GCLOUD_* GCP_* CLOUDSDK_* CLOUDFLARE_* DIGITALOCEAN_* ALIBABA_CLOUD_* OCI_CLI_* VAULT_* "
     "OP_CONNECT_* ECS_CONTAINER_METADATA_*"},
    {Action::kDrop, "belongs to a CI job",
     "ACTIONS_* GITHUB_ENV GITHUB_PATH GITHUB_OUTPUT GITHUB_STATE GITHUB_STEP_SUMMARY CI_JOB_* CI_REGISTRY_* "
     "CI_DEPLOY_* CI_REPOSITORY_URL CI_DEPENDENCY_PROXY_* BUILDKITE_AGENT_* CIRCLE_OIDC_* "
     "SYSTEM_OIDCREQUESTURI"},
    {Action::kDrop, "reaches a container engine or a cluster",
     "DOCKER_* CONTAINER_HOST CONTAINER_CONNECTION CONTAINER_SSHKEY CONTAINERD_* PODMAN_* BUILDKIT_HOST "
     "KUBECONFIG "
     "KUBERNETES_* KUBE_* HELM_KUBE* NOMAD_* CONSUL_*"},
});

}  // namespace lanekeep::envscrub
