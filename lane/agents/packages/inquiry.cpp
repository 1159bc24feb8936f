#include "lane/agents/packages/inquiry.hpp"

#include <algorithm>

#include "common/secrets/mask.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::agents {
namespace {

constexpr auto kTimeToAnswer = std::chrono::seconds(60);
constexpr std::size_t kLongestAnswer = std::size_t{1} << 20;

}  // namespace

Inquiry::Inquiry(const broker::Setting& host)
    : reach_(host), environment_(reach_.safe_environment(host.environment)) {
  // `npm run` and its like export the repository's own .npmrc, in lower case.
  const bool in_a_script = environment_.contains("npm_execpath");
  std::erase_if(environment_, [&](const auto& variable) {
    const auto& [name, value] = variable;
    // A path can also sit within an option, as in --require=FILE.
    const auto is_named = [&text = value](const auto& place) { return contains(text, place + '/'); };
    return (in_a_script && name.starts_with("npm_config_")) || name == "NODE_OPTIONS" ||
           (name != "PATH" && std::ranges::any_of(reach_.places(), is_named));
  });
}

std::string Inquiry::place(std::string_view variable_name, std::string_view usual) const {
  const auto named = variable(environment_, variable_name);
  return named.starts_with('/') ? named : concat(variable(environment_, "HOME"), '/', usual);
}

Result<std::string> Inquiry::ask(const Strings& programs, Strings arguments, const Environment& extra) const {
  if (!environment_.contains("HOME"))
    return fail("HOME is not set, or the lane can write it, and so your settings");
  auto program = reach_.program(programs.front());
  for (const auto& name : programs) {
    if (auto other = program ? program : reach_.program(name)) program = std::move(other);
  }
  arguments.insert(arguments.begin(), TRY(std::move(program)));
  auto environment = extra;
  environment.insert(environment_.begin(), environment_.end());
  auto answer = output_of({.argv = std::move(arguments),
                           .environment = std::move(environment),
                           .folder = "/",
                           .dies_with_parent = true},
                          {.timeout = kTimeToAnswer, .limit = kLongestAnswer});
  if (!answer) return fail(secrets::mask_credentials(answer.error().message).substr(0, 500));
  return answer;
}

Result<std::string> Inquiry::settings(const std::string& path) const {
  if (!path_exists(path)) return "";
  if (reach_.touches(path))
    return fail(path, " leads to where a lane can write; keep your settings elsewhere");
  auto text = read_file(path, kLongestAnswer);
  if (!text && (text.error().code == ENOENT || text.error().code == EACCES)) return "";
  return std::string(without_bom(TRY(std::move(text))));
}

}  // namespace lanekeep::agents
