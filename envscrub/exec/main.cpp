#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/exec_call.hpp"
#include "envscrub/exec/call.hpp"
#include "envscrub/exec/mcp.hpp"

namespace lanekeep::exec {
namespace {

constexpr std::string_view kUsage =
    R"(usage: lane-exec [--] COMMAND...   run a command outside the lane, with a key
       lane-exec --list            print the commands that this lane may ask for
       lane-exec --mcp             serve the same as an MCP tool, on stdin and stdout

The command must match a binding in the lane's policy, and the operator must approve it. It has no shell
and no stdin, and cannot see the work tree. Its output is redacted.
Exit status: the command's own; 126 if refused; 127 if the host has no such program; 125 on any other failure.
)";

Result<int> show(const Result<Call>& call) {
  if (!call) return tl::unexpected(call.error());
  return call->finish([](Output output, std::string_view bytes) {
    output == Output::kStandard ? print(bytes) : print_error(bytes);
  });
}

Result<int> run(Strings words) {
  const auto first = words.empty() ? "" : words[0];
  if (first == "--help" || first == "-h" || first == "--version") {
    print(first == "--version" ? concat("lane-exec ", version(), '\n') : kUsage);
    return 0;
  }
  if (first == "--mcp" || first == "--list") {
    if (words.size() > 1) return fail(first, " takes nothing after it");
    return first == "--list" ? show(Call::list()) : serve_mcp().map([] { return 0; });
  }
  if (first == "--") {
    words.erase(words.begin());
  } else if (first.starts_with('-')) {
    return fail("unknown option ", printable(first), "; see lane-exec --help");
  }
  if (words.empty()) return fail("there is no command to run; see lane-exec --help");
  return show(Call::run(words));
}

}  // namespace
}  // namespace lanekeep::exec

int main(int argc, char** argv) {
  using namespace lanekeep;
  const auto status = exec::run({argv + 1, argv + argc});
  if (!status) print_error(concat("lane-exec: ", status.error().message, '\n'));
  return status.value_or(wire::exec_call::kOwnFailure);
}
