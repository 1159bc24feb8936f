// lane explain net
#include "broker/egress.hpp"
#include "broker/known_registries.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/task_options.hpp"

namespace lanekeep::cli {
namespace {

// What else bears on the answer.
Strings notes_on(const broker::Destination& to, const broker::Ruling& ruling, const broker::Rules& rules) {
  Strings notes;
  const auto address = broker::Address::parse(to.host);
  if (to.host == "localhost" || (address && scope_of(*address) == broker::Scope::kLoopback)) {
    notes.push_back(
        concat("a lane has its own loopback; the host's is ", broker::kHostLoopback, ':', to.port));
  } else if (ruling.allowed && !address && to.host != broker::kHostLoopback) {
    notes.emplace_back(
        "if the name resolves to a loopback, private or link-local address, that needs allowing too");
  }
  for (const auto& secret : rules.secrets) {
    const auto egress = broker::Egress::make(exceptions_of(secret));
    if (!egress || !egress->rule_on(to).allowed) continue;
    notes.push_back(secret.upstream.empty()
                        ? concat("commands that run with ", secret.name, " can reach it")
                        : concat("it is reached through $", secret.url_env, ", with ", secret.name));
  }
  return notes;
}

std::string ruling_as_json(const broker::Destination& to, const broker::Ruling& ruling,
                           const Strings& notes) {
  Json json{{"to", to.text()}, {"allowed", ruling.allowed}};
  json.update(ruling.allowed
                  ? Json{{"exception", ruling.exception}, {"purpose", ruling.purpose}}
                  : Json{{"reason", ruling.reason}, {"flag", broker::flag_to_allow(ruling.needs)}});
  json["notes"] = notes;
  return to_json_text(json) + '\n';
}

std::string ruling_as_text(const broker::Destination& to, const broker::Ruling& ruling,
                           const Strings& notes) {
  auto text = ruling.allowed
                  ? concat("allowed: ", to.text(), ", by the exception ", ruling.exception, '\n')
                  : concat("denied: ", to.text(), ": ", ruling.reason, "\n  to allow it: lane run ",
                           broker::ways_to_allow(ruling.needs, current_environment()), '\n');
  if (!ruling.purpose.empty()) text += concat("  purpose: ", printable(ruling.purpose), '\n');
  for (const auto& note : notes) text += concat("  note: ", note, '\n');
  return text;
}

Result<int> explain_net(const Arguments& arguments) {
  auto rules = TRY(named_policy(arguments)).broker;
  const auto purposes = arguments.all("--purpose");
  std::size_t index = 0;
  for (const auto& to : arguments.all("--allow-net")) {
    rules.network.push_back({to, purposes.empty() ? "" : purposes[std::min(index++, purposes.size() - 1)]});
  }
  const auto asked = arguments.get("DESTINATION");
  const auto to =
      contains(asked, "://") ? TRY(broker::parse_url(asked)).to : TRY(broker::parse_destination(asked));
  const auto ruling = TRY(broker::Egress::make(rules.network)).rule_on(to);
  const auto notes = notes_on(to, ruling, rules);
  print(arguments.has("--json") ? ruling_as_json(to, ruling, notes) : ruling_as_text(to, ruling, notes));
  return ruling.allowed ? 0 : 1;
}

}  // namespace

Command explain_net_command() {
  return {
      .name = "explain net",
      .summary = "Say whether a lane could reach a destination, and why",
      .example = "lane explain net docs.example.com:443 --allow-net '*.example.com'",
      .options = {{"DESTINATION", "", "HOST[:PORT], or a URL; nothing is resolved or sent", Count::kRequired},
                  {"--allow-net", "HOST[:PORT]", "An exception, as for lane run", Count::kMany},
                  {"--purpose", "TEXT", "Its purpose, which may be left out here", Count::kMany},
                  {"--policy", "FILE", "A policy whose exceptions count too"},
                  kJsonFlag},
      .run = explain_net};
}

}  // namespace lanekeep::cli
