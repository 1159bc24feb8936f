// What credentials look like. Every anchor is at least three bytes long, which the scanner relies on.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lanekeep::secrets {

// Sets of bytes, as bits.
enum Alphabet : std::uint8_t {
  kCapitals = 1,   // A-Z 0-9
  kLetters = 2,    // and a-z
  kWord = 4,       // and - _
  kDotted = 8,     // and .
  kBase64 = 16,    // letters and + / =
  kToken = 32,     // all of those, and ~
  kUserInfo = 64,  // what may stand between a URL's :// and its path
};

enum class Form : std::uint8_t {
  kKey,       // The anchor, then the body.
  kWordKey,   // The same, but the anchor also ends ordinary words, so it must start one.
  kLabelled,  // The anchor in any letter case, `:` or `=`, then the body.
  kHeader,    // The same, with a scheme such as Bearer before the body.
  kJwt,
  kPem,
  kUrl,
};

struct Shape {
  std::string_view anchor;
  Form form;
  Alphabet body;
  std::uint8_t shortest;  // Of the body.
  std::string_view name;
};

inline constexpr auto kShapes = std::to_array<Shape>({
    {"://", Form::kUrl, kUserInfo, 20, "a URL with a password"},
    {"-----BEGIN ", Form::kPem, kBase64, 24, "a PEM block"},
    {"eyJ", Form::kJwt, kWord, 8, "a JSON web token"},
    {".eyJ", Form::kKey, kDotted, 24, "a JSON web token"},  // Where its header is glued to a word, or huge.
    {"AKIA", Form::kKey, kCapitals, 16, "an AWS access key"},
    {"ASIA", Form::kWordKey, kCapitals, 16, "an AWS access key"},
    {"ABIA", Form::kWordKey, kCapitals, 16, "an AWS access key"},
    {"ABSK", Form::kWordKey, kBase64, 100, "an AWS Bedrock key"},
    {"ghp_", Form::kKey, kLetters, 20, "a GitHub token"},
    {"gho_", Form::kKey, kLetters, 20, "a GitHub token"},
    {"ghu_", Form::kKey, kLetters, 20, "a GitHub token"},
    {"ghs_", Form::kKey, kLetters, 20, "a GitHub token"},
    {"ghr_", Form::kKey, kLetters, 20, "a GitHub token"},
    {"github_pat_", Form::kKey, kWord, 20, "a GitHub token"},
    {"glpat-", Form::kKey, kDotted, 16, "a GitLab token"},
    {"glptt-", Form::kKey, kDotted, 16, "a GitLab token"},
    {"gldt-", Form::kKey, kDotted, 16, "a GitLab token"},
    {"glrt-", Form::kKey, kDotted, 16, "a GitLab token"},
    {"sk-ant-", Form::kKey, kWord, 16, "an Anthropic key"},
    {"sk-proj-", Form::kWordKey, kWord, 16, "an OpenAI key"},
    {"sk-svcacct-", Form::kKey, kWord, 16, "an OpenAI key"},
    {"sk-admin-", Form::kWordKey, kWord, 16, "an OpenAI key"},
    {"sk-or-v1-", Form::kKey, kWord, 16, "an OpenRouter key"},
    {"sk-live-", Form::kWordKey, kWord, 16, "an API key"},
    {"sk-test-", Form::kWordKey, kWord, 16, "an API key"},
    {"sk-", Form::kWordKey, kLetters, 20, "an API key"},
    {"sk_live_", Form::kKey, kLetters, 16, "a Stripe key"},
    {"sk_test_", Form::kWordKey, kLetters, 16, "a Stripe key"},
    {"rk_live_", Form::kKey, kLetters, 16, "a Stripe key"},
    {"whsec_", Form::kKey, kBase64, 24, "a webhook secret"},
    {"AIza", Form::kWordKey, kWord, 30, "a Google API key"},
    {"ya29.", Form::kKey, kDotted, 20, "a Google access token"},
    {"GOCSPX-", Form::kKey, kWord, 20, "a Google client secret"},
    {"xoxb-", Form::kKey, kWord, 10, "a Slack token"},
    {"xoxp-", Form::kKey, kWord, 10, "a Slack token"},
    {"xoxa-", Form::kKey, kWord, 10, "a Slack token"},
    {"xoxr-", Form::kKey, kWord, 10, "a Slack token"},
    {"xoxs-", Form::kKey, kWord, 10, "a Slack token"},
    {"xapp-1-", Form::kKey, kWord, 10, "a Slack token"},
    {"hooks.slack.com/services/", Form::kKey, kBase64, 20, "a Slack webhook"},
    {"npm_", Form::kKey, kLetters, 30, "an npm token"},
    {"pypi-AgE", Form::kKey, kWord, 20, "a PyPI token"},
    {"rubygems_", Form::kKey, kLetters, 40, "a RubyGems key"},
    {"dckr_pat_", Form::kKey, kWord, 20, "a Docker token"},
    {"hf_", Form::kWordKey, kLetters, 30, "a Hugging Face token"},
    {"gsk_", Form::kWordKey, kLetters, 40, "a Groq key"},
    {"xai-", Form::kWordKey, kLetters, 40, "an xAI key"},
    {"pplx-", Form::kKey, kLetters, 40, "a Perplexity key"},
    {"dop_v1_", Form::kKey, kLetters, 40, "a DigitalOcean token"},
    {"shpat_", Form::kKey, kLetters, 30, "a Shopify token"},
    {"lin_api_", Form::kKey, kLetters, 30, "a Linear key"},
    {"ATATT3", Form::kKey, kToken, 40, "an Atlassian token"},
    {"SG.", Form::kWordKey, kDotted, 60, "a SendGrid key"},
    {"hvs.", Form::kWordKey, kWord, 24, "a Vault token"},
    {"ops_eyJ", Form::kKey, kToken, 40, "a 1Password token"},
    {"tskey-", Form::kKey, kWord, 20, "a Tailscale key"},
    {"AGE-SECRET-KEY-1", Form::kKey, kCapitals, 40, "an age key"},
    {"authorization", Form::kHeader, kToken, 8, "an Authorization header"},
    {"api-key", Form::kLabelled, kToken, 16, "a key in a header"},
    {"private-token", Form::kLabelled, kToken, 16, "a key in a header"},
    {"secret_access_key", Form::kLabelled, kBase64, 30, "an AWS secret key"},
    {"secretaccesskey", Form::kLabelled, kBase64, 30, "an AWS secret key"},
    {"aws_session_token", Form::kLabelled, kBase64, 30, "an AWS session token"},
    {"accountkey", Form::kLabelled, kBase64, 40, "an Azure storage key"},
    {"_authtoken", Form::kLabelled, kToken, 16, "a registry token"},
});

// A PEM block whose label has one of these is meant to be published.
inline constexpr auto kPublicPemLabels = std::to_array<std::string_view>(
    {"CERTIFICATE", "PUBLIC", "SIGNATURE", "SIGNED MESSAGE", "CRL", "PARAMETERS"});

}  // namespace lanekeep::secrets
