// lane publish, lane allow, lane deny
#include <unistd.h>

#include "broker/egress.hpp"
#include "common/host/console.hpp"
#include "common/host/question.hpp"
#include "common/host/table.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/live/live_commands.hpp"

namespace lanekeep::cli {
namespace {

const Option kRunningLane{"LANE", "", "A running lane's name, or last", Count::kRequired, {"last"}};

Result<int> publish_port(const Arguments& arguments) {
  const auto wanted = TRY(run::Publication::parse(arguments.get("PORT")));
  const auto lane = TRY(find_for_operator(arguments.get("LANE")));
  const auto reply = TRY(call_running(lane, {run::control::kPublish, wanted.text()}));
  const auto made = TRY(run::Publication::parse(join(reply.words, "")));
  print(arguments.has("--json")
            ? to_json_text({{"lane", lane.name}, {"port", made.port}, {"host_port", made.host_port}}) + '\n'
            : made.url() + '\n');
  return 0;
}

Result<int> amend_network(const registry::Lane& lane, const broker::Amendment& amendment, bool as_json) {
  TRY(broker::validate(amendment));
  const auto reply = TRY(call_running(lane, {amendment.allows ? run::control::kAllow : run::control::kDeny,
                                             amendment.to, amendment.purpose}));
  if (as_json)
    print(to_json_text({{"lane", lane.name}, {"to", amendment.to}, {"allowed", amendment.allows}}) + '\n');
  if (!amendment.allows) {
    console::say(
        concat(lane.name, " can no longer reach ", amendment.to, ", and its connections there are closed"));
    return 0;
  }
  const auto requests = join(reply.words, "");
  console::say(concat(lane.name, " may reach ", amendment.to, " until this run ends",
                      requests.empty() ? "" : ", but only for its policy's ", requests));
  return 0;
}

// As it was typed, where question::answer folds its case.
std::string typed_line(std::string_view prompt) {
  question::pose(prompt);
  std::array<char, 4096> line;
  const auto count = ::read(STDIN_FILENO, line.data(), line.size());
  return std::string(trim({line.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))}));
}

Result<int> pick_denials(const registry::Lane& lane, const Arguments& arguments) {
  const auto denied = TRY(read_status(TRY(call_running(lane, {run::control::kStatus})))).denied;
  auto json = Json::array();
  std::vector<Strings> rows{{"#", "DENIED", "TIMES"}};
  for (const auto& [to, count] : denied) {
    json.push_back({{"to", to}, {"count", count}});
    rows.push_back({concat(rows.size()), to, concat(count)});
  }
  if (arguments.has("--json")) {
    print(to_json_text({{"lane", lane.name}, {"denied", json}}) + '\n');
    return 0;
  }
  if (denied.empty()) {
    console::say(concat(lane.name, " has been denied nothing that is still closed"));
    return 0;
  }
  print(format_table(rows));
  if (!question::can_ask()) {
    console::say(concat("to allow one: lane allow ", lane.name, " HOST[:PORT] --purpose TEXT"));
    return 0;
  }
  auto numbers = typed_line("The lane chose these names. Allow which? Type their numbers, or nothing:");
  std::ranges::replace(numbers, ',', ' ');
  Strings picked;
  for (const auto& word : split(numbers, ' ')) {
    const auto number = parse_number(word).value_or(0);
    if (number == 0 || number > denied.size())
      return fail("'", word, "' is not a number from 1 to ", denied.size(), ", so nothing is allowed");
    picked.push_back(denied[number - 1].to);
  }
  if (picked.empty()) return 0;
  const auto purpose = arguments.has("--purpose") ? arguments.get("--purpose") : typed_line("What for?");
  for (const auto& to : picked) TRY(amend_network(lane, {true, to, purpose}, false));
  return 0;
}

Result<int> allow_destination(const Arguments& arguments) {
  const auto name = lane_named(arguments);
  const auto lane = find_for_operator(name);
  if (!lane && !arguments.has("HOST") && contains(name, "."))
    return fail(lane.error().message, "; the lane comes first, as in: lane allow last ", name,
                " --purpose TEXT");
  if (!lane) return tl::unexpected(lane.error());
  if (!arguments.has("HOST")) return pick_denials(*lane, arguments);
  if (!arguments.has("--purpose")) return fail("say what it is for, as in: --purpose 'read the docs'");
  return amend_network(*lane, {true, arguments.get("HOST"), arguments.get("--purpose")},
                       arguments.has("--json"));
}

Result<int> deny_destination(const Arguments& arguments) {
  return amend_network(TRY(find_for_operator(arguments.get("LANE"))), {false, arguments.get("HOST")},
                       arguments.has("--json"));
}

}  // namespace

Command publish_command() {
  return {
      .name = "publish",
      .summary = "Make a running lane's port reachable at localhost",
      .example = "lane publish last 5173",
      .options = {kRunningLane,
                  {"PORT", "", "[HOST_PORT:]PORT; a HOST_PORT of 0 is any that is free", Count::kRequired},
                  kJsonFlag},
      .run = publish_port};
}

Command allow_command() {
  return {.name = "allow",
          .summary = "Let a running lane reach a destination, or pick from those that it was denied",
          .example = "lane allow last docs.example.com --purpose 'read the docs'",
          .options = {kLaneOperand,
                      {"HOST", "", "HOST[:PORT] or *.SUFFIX[:PORT] (port 443 unless given)"},
                      {"--purpose", "TEXT", "Why the lane needs it, for the record"},
                      kJsonFlag},
          .run = allow_destination};
}

Command deny_command() {
  return {
      .name = "deny",
      .summary = "Stop a running lane from reaching a destination, and close its connections to it",
      .example = "lane deny last docs.example.com",
      .options = {kRunningLane,
                  {"HOST", "", "HOST[:PORT] or *.SUFFIX[:PORT] (every port unless given)", Count::kRequired},
                  kJsonFlag},
      .run = deny_destination};
}

}  // namespace lanekeep::cli
