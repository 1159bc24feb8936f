#include "common/sys/arguments.hpp"
#include "common/sys/file.hpp"
#include "common/sys/output.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/exec_call.hpp"
#include "envscrub/exec/call.hpp"
#include "envscrub/exec/mcp.hpp"

namespace lanekeep::exec {
namespace {

usage::Manual manual() {
  return {.program = "lane-exec",
          .summary = "From a lane, run a command outside it, with a key",
          .description =
              {"A policy can bind a key to certain commands. The lane never sees that key: it asks for such "
               "a command with this program, which is on its PATH, and gets the output."},
          .forms =
              {{.summary =
                    "Run COMMAND outside the lane, with a key. It must match a binding in the lane's policy, "
                    "and the operator must approve it. It has no shell and no stdin, and cannot see the "
                    "work tree. Its output is redacted",
                .example = "lane-exec gh pr view 7",
                .options = {{"--list", "", "Instead, print the commands that this lane may ask for"},
                            {"--mcp", "", "Instead, serve them as an MCP tool, on stdin and stdout"}},
                .rest = usage::Rest::kAfterDashes,
                .operands = "[--] COMMAND [ARGUMENT]..."}},
          .exit_status = {{"N", "The command's own"},
                          {"125", "lane-exec itself failed"},
                          {"126", "The command was refused"},
                          {"127", "The host has no such program"}}};
}

Result<int> show(const Result<Call>& call) {
  if (!call) return tl::unexpected(call.error());
  return call->finish([](Output output, std::string_view bytes) {
    output == Output::kStandard ? print(bytes) : print_error(bytes);
  });
}

Result<int> run(const Strings& words) {
  if (const auto text =
          usage::answer(!words.empty() && words[0] == "--version" ? Strings{words[0]} : words, manual)) {
    print(*text);
    return 0;
  }
  const auto described = manual();
  const auto arguments =
      TRY(usage::parse(described.program, described.forms[0], usage::Style::kWrapper, words));
  if (!arguments.given.empty()) {
    if (words.size() > 1) return fail(words[0], " takes nothing after it");
    return arguments.has("--list") ? show(Call::list()) : serve_mcp().map([] { return 0; });
  }
  if (arguments.wants_help) {
    print(usage::help(described));
    return 0;
  }
  if (arguments.rest.empty()) return fail("there is no command to run; see lane-exec --help");
  return show(Call::run(arguments.rest));
}

}  // namespace
}  // namespace lanekeep::exec

int main(int argc, char** argv) {
  using namespace lanekeep;
  const auto status = exec::run({argv + 1, argv + argc});
  if (!status) print_error(concat("lane-exec: ", printable(status.error().message), '\n'));
  constexpr int kFailed = wire::exec_call::kOwnFailure;
  return exit_status_after_output("lane-exec", status.value_or(kFailed), kFailed);
}
