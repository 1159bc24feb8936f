// lane init, lane brief
#include <fcntl.h>

#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/agents/equip.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/policy/proposal.hpp"
#include "lane/run/brief.hpp"

namespace lanekeep::cli {
namespace {

Result<int> write_template(const Arguments& arguments) {
  const auto path = arguments.get("FILE", "lane.jsonc");
  auto text = TRY(read_file(TRY(this_install()).share("policy/policy.template.jsonc")));
  const auto proposed = policy::propose_for(TRY(policy_base()));
  Strings lines;
  for (const auto& [key, values] : {std::pair{"registries", proposed.registries},
                                    {"setup", proposed.setup},
                                    {"tests", proposed.tests},
                                    {"test_files", proposed.test_files}}) {
    if (!values.empty()) lines.push_back(concat('"', key, "\": ", to_json_text(values), ','));
  }
  if (!lines.empty())
    text.insert(text.find("\n\n"),
                concat("\n\n  // Proposed from this project's files.\n  ", join(lines, "\n  ")));
  const auto file = open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (!file && file.error().code == EEXIST)
    return fail(path, " is already there; name another file: lane init FILE");
  if (!file) return fail(file.error().message);
  TRY(write_all(file->get(), text));
  console::say(concat("wrote ", path, "; edit it, then start your agent, or: lane run --policy ",
                      shell_quote(path), " -- COMMAND"));
  for (const auto& line : lines) console::detail("proposed  " + line);
  return 0;
}

Result<int> print_brief(const Arguments& arguments) {
  auto task = TRY(task_from(arguments)).task;
  if (!task.policy.agent.empty() || !task.policy.registries.empty()) {
    const auto equipped = registry::Registry::open().and_then(
        [&](registry::Registry registry) { return agents::equip(registry, task); });
    if (!equipped) {
      console::say("this brief is not complete, and the lane would not start: " + equipped.error().message,
                   Tone::kWarning);
    }
  }
  const auto brief = run::brief_for(task);
  std::string text;
  for (std::string_view rest = brief; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    text += printable(rest.substr(0, rest.find('\n'))) + '\n';
  }
  print(arguments.has("--json") ? concat("{\"brief\":", json_quote(brief), "}\n") : text);
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary =
              "Write a policy to start from, with the registries, setup and tests that this project suggests",
          .example = "lane init lane.jsonc",
          .options = {{"FILE", "", "Where to write it (default: lane.jsonc)"}},
          .run = write_template};
}

Command brief_command() {
  auto options = task_options();
  options.push_back(kJsonFlag);
  return {.name = "brief",
          .summary = "Print the rules that an agent would be told",
          .example = "lane brief --policy lane.jsonc",
          .options = std::move(options),
          .run = print_brief};
}

}  // namespace lanekeep::cli
