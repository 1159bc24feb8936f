#include <fcntl.h>

#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/sys/output.hpp"
#include "common/sys/quote.hpp"
#include "guard/cli/foreground.hpp"
#include "guard/cli/options.hpp"
#include "guard/outer_lane.hpp"
#include "guard/standalone.hpp"

namespace lanekeep::guard {
namespace {

constexpr int kOwnFailure = 125;

void say(std::string_view text) { print_error(concat("lane-guard: ", printable(text), '\n')); }

void report(const wire::Contract& contract, const Options& options) {
  if (options.contract) {
    const auto text = options.json ? wire::to_json_line(contract) : wire::describe(contract);
    return options.command.empty() ? print(text) : print_error(text);
  }
  if (options.boundary.effort != wire::Effort::kBestEffort) return;
  for (const auto& [name, status, by, detail] : contract) {
    if (status != wire::Status::kEnforced) say(concat(name, " is ", wire::to_text(status), ": ", detail));
  }
}

Result<int> run(const Strings& words) {
  if (const auto text = usage::answer(words, manual)) {
    print(*text);
    return 0;
  }
  auto options = TRY(parse_options(words));
  if (options.help || options.version) {
    print(options.help ? usage::help(manual()) : concat("lane-guard ", version(), '\n'));
    return 0;
  }
  if (!options.profile_given) {
    const auto outer = TRY(find_outer_lane());
    if (outer && outer->profile == wire::Profile::kLocked) options.boundary.profile = outer->profile;
  }
  // A contract is only known from a boundary that stands, so one is built even with nothing to run in it.
  auto request =
      TRY(request_from_here(options.boundary, options.command.empty() ? Strings{"true"} : options.command));
  UserTerminal user({0, 1, 2});
  request.terminal = user.describe();
  const auto lane = TRY(launch(request));
  report(lane->contract(), options);
  if (options.command.empty()) return 0;
  const auto outcome = TRY(run_in_foreground(*lane, user));
  lane->expect_exit();
  if (!outcome.reason.empty()) say(outcome.reason);
  return outcome.status;
}

}  // namespace
}  // namespace lanekeep::guard

int main(int argc, char** argv) {
  // A closed stream's number would go to the next file opened, and the command would inherit that.
  for (int stream = 0; stream < 3; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) != stream)
      return lanekeep::guard::kOwnFailure;
  }
  const auto status = lanekeep::guard::run({argv + 1, argv + argc});
  if (!status) lanekeep::guard::say(status.error().message);
  constexpr int kFailed = lanekeep::guard::kOwnFailure;
  return lanekeep::exit_status_after_output("lane-guard", status.value_or(kFailed), kFailed);
}
