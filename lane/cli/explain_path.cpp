#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "guard/profile.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/machine/local/local.hpp"

namespace lanekeep::cli {
namespace {

Result<int> run_explain_path(const Arguments& arguments) {
  auto boundary = TRY(named_policy(arguments)).boundary;
  if (arguments.has("--profile")) boundary.profile = TRY(guard::parse_profile(arguments.get("--profile")));
  for (const auto& [flag, paths] :
       {std::pair{"--read", &boundary.read}, {"--write", &boundary.write}, {"--hide", &boundary.hide}}) {
    for (const auto& path : arguments.all(flag)) paths->push_back(path);
  }
  const auto [asked, path, access, meaning, rule, why] =
      TRY(machine::explain_local_path(boundary, arguments.get("PATH")));
  if (arguments.has("--json")) {
    print(to_json_text({{"version", 1},
                        {"path", asked},
                        {"resolved", path},
                        {"access", access},
                        {"rule", rule},
                        {"why", why}}) +
          '\n');
    return 0;
  }
  print(concat(access, ": ", printable(path), "\n  ", meaning, "\n  why: ", printable(why),
               rule.empty() || rule == path ? "" : " (" + printable(rule) + ")", '\n'));
  return 0;
}

}  // namespace

Command explain_path_command() {
  return {.name = "explain path",
          .summary = "Say what a lane started here could do with a path, and why",
          .example = "lane explain path ~/.cargo/credentials.toml",
          .options = {{"PATH", "", "A file or folder; it need not exist", Count::kRequired},
                      {"--profile", "NAME", "locked, standard or compat"},
                      {"--read", "PATH", "As if PATH were shown read-only", Count::kMany},
                      {"--write", "PATH", "As if PATH were writable", Count::kMany},
                      {"--hide", "PATH", "As if PATH were hidden", Count::kMany},
                      {"--policy", "FILE", "As under this policy"},
                      kJsonFlag},
          .run = run_explain_path};
}

}  // namespace lanekeep::cli
