#include "shim/pushes.hpp"

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "shim/syntax.hpp"

namespace lanekeep::shim {
namespace {

// Commands that send a repository's content away by some other route than `git push`.
constexpr std::string_view kSenders =
    "http-push send-email imap-send cvsexportcommit remote-ext remote-fd remote-ftp remote-ftps remote-http "
    "remote-https";
constexpr auto kSendingSubcommands = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"lfs", "push"}, {"svn", "dcommit set-tree commit-diff branch tag"}, {"p4", "submit commit"}});

Strings values_of(const git::Settings& settings, const std::string& key) {
  Strings values;
  for (const auto& setting : settings) {
    if (setting.key == key && setting.value) values.push_back(*setting.value);
  }
  return values;
}

// By the longest url.BASE.insteadOf, or its like, that the URL starts with.
std::optional<std::string> rewritten(const git::Settings& settings, const std::string& url,
                                     std::string_view name) {
  std::optional<std::string> best;
  std::size_t longest = 0;
  for (const auto& [key, prefix] : settings) {
    if (!git::fits(concat("url.*.", name), key) || !prefix || !url.starts_with(*prefix)) continue;
    if (best && prefix->size() <= longest) continue;
    longest = prefix->size();
    best = key.substr(4, key.size() - name.size() - 5) + url.substr(longest);
  }
  return best;
}

std::string default_remote(const git::Settings& settings, const std::string& branch) {
  for (const auto& key : {concat("branch.", branch, ".pushremote"), concat("remote.pushdefault"),
                          concat("branch.", branch, ".remote")}) {
    if (auto remote = git::value_of(settings, key)) return *remote;
  }
  // Git takes the only remote there is, whatever its name.
  Strings names;
  for (const auto& setting : settings) {
    if (git::fits("remote.*.url", setting.key))
      names.push_back(setting.key.substr(7, setting.key.size() - 11));
  }
  return !names.empty() && std::ranges::count(names, names[0]) == std::ssize(names) ? names[0] : "origin";
}

// The remote that the call pushes to; empty for the default one.
std::optional<std::string> pushed_remote(const Invocation& call) {
  if (call.subcommand() == "subtree") {
    const auto operands =
        parse_options({"P,prefix= annotate= b,branch= onto= m,message="}, call.arguments()).operands;
    return operands.size() > 1 && operands[0] == "push" ? std::optional(operands[1]) : std::nullopt;
  }
  if (!among("push send-pack", call.subcommand())) return std::nullopt;
  const auto parsed = parse_options(syntax::kPush, call.arguments());
  return parsed.operands.empty() ? parsed.value("repo") : parsed.operands[0];
}

}  // namespace

Strings push_urls(const Invocation& call, Lookups& lookups) {
  const auto named = pushed_remote(call);
  if (!named) return {};
  auto settings = lookups.stored_settings(call);
  settings.insert(settings.end(), call.settings.begin(), call.settings.end());
  const auto remote = named->empty() ? default_remote(settings, lookups.current_branch(call)) : *named;
  auto urls = values_of(settings, concat("remote.", remote, ".pushurl"));
  const bool own = !urls.empty();
  if (!own) urls = values_of(settings, concat("remote.", remote, ".url"));
  if (urls.empty()) urls = {remote};
  for (auto& url : urls) {
    const auto for_push = own ? std::nullopt : rewritten(settings, url, "pushinsteadof");
    url = for_push.value_or(rewritten(settings, url, "insteadof").value_or(url));
  }
  return urls;
}

bool is_sender(const Invocation& call) {
  const auto operands = parse_options({}, call.arguments()).operands;
  return among(kSenders, call.subcommand()) || std::ranges::any_of(kSendingSubcommands, [&](const auto& row) {
           return row.first == call.subcommand() && !operands.empty() && among(row.second, operands[0]);
         });
}

}  // namespace lanekeep::shim
