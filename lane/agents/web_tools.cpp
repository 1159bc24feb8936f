#include "lane/agents/web_tools.hpp"

#include <algorithm>

#include "broker/destination.hpp"
#include "common/git/wildcard.hpp"

namespace lanekeep::agents {
namespace {

constexpr std::string_view kMakersHosts =
    "api.anthropic.com api.openai.com generativelanguage.googleapis.com";
// A gateway that is named in one of these stands for that maker.
constexpr std::string_view kMakersVariables = "ANTHROPIC_BASE_URL OPENAI_BASE_URL GOOGLE_GEMINI_BASE_URL";

bool is_at_a_maker(const broker::Secret& secret) {
  const auto url = broker::parse_url(secret.upstream);
  return url && git::fits_any(kMakersHosts, url->to.host);
}

broker::Screening screening_of(const broker::Secret& secret, const Preset& preset) {
  // A policy's second key for the same maker would be a way round the first.
  if (is_at_a_maker(secret)) return broker::Screening::kMakersApi;
  const auto key = std::ranges::find(preset.keys, secret.url_env, &broker::Secret::url_env);
  if (key == preset.keys.end()) return broker::Screening::kNone;
  return is_at_a_maker(*key) || git::fits_any(kMakersVariables, key->url_env) ? broker::Screening::kMakersApi
                                                                              : broker::Screening::kAnyApi;
}

// Two texts make one file only in TOML, and there only if the preset does not set that key itself.
void put_first(const std::string& path, const std::string& lines, std::string& text) {
  if (path.ends_with(".toml") && !contains('\n' + text, '\n' + lines.substr(0, lines.find_first_of(" ="))))
    text.insert(0, lines);
}

}  // namespace

void set_web_tools(const Preset& preset, run::Task& task) {
  const bool allowed = task.policy.web_tools;
  for (const auto& [path, lines] : preset.without_web_tools) {
    auto& files = task.home_files.contains(path) ? task.home_files : task.renewed_files;
    if (!files.contains(path)) {
      // HOME outlasts the run, so a follow-up that is allowed them must undo what an earlier run wrote.
      files[path] = !allowed ? lines : path.ends_with(".json") ? "{}\n" : "";
    } else if (!allowed) {
      put_first(path, lines, files[path]);
    }
  }
  for (auto& secret : task.policy.broker.secrets) {
    const auto screening = screening_of(secret, preset);
    secret.is_for_a_model = screening != broker::Screening::kNone;
    if (!allowed) secret.screening = screening;
  }
}

}  // namespace lanekeep::agents
