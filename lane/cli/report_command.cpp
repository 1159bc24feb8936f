// lane report
#include "common/host/console.hpp"
#include "common/sys/environment.hpp"
#include "common/sys/file.hpp"
#include "lane/cli/commands.hpp"
#include "lane/report/render.hpp"

namespace lanekeep::cli {
namespace {

Result<int> write_report(const Arguments& arguments) {
  if (arguments.has("--markdown") && arguments.has("--json"))
    return fail("give --markdown or --json, not both");
  auto registry = TRY(registry::Registry::open());
  const auto account = TRY(report::account_of(registry, TRY(registry.find(lane_named(arguments)))));
  if (arguments.has("--html")) {
    TRY(write_file(arguments.get("--html"), report::as_html(account)));
    console::say("wrote " + arguments.get("--html"));
  }
  if (arguments.has("--markdown")) {
    print(report::as_markdown(account));
  } else if (arguments.has("--json")) {
    print(report::as_json(account));
  } else if (!arguments.has("--html")) {
    print(report::as_text(account, console::wants_colour(STDOUT_FILENO)));
  }
  return 0;
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "Report what a lane did, for the terminal, a pull request or a browser",
          .example = "lane report last --html report.html",
          .options = {kLaneOperand,
                      {"--markdown", "", "Print Markdown, for a pull request"},
                      {"--html", "FILE", "Write one self-contained page"},
                      kJsonFlag},
          .run = write_report};
}

}  // namespace lanekeep::cli
