#include "lane/images/report.hpp"

#include <algorithm>
#include <set>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "image/builder/digest.hpp"

namespace lanekeep::images {
namespace {

constexpr std::size_t kMostReported = 100;
constexpr const char* kDockersPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// An image does not say who the lane is, or steer lanekeep's own tools.
bool is_not_the_images(std::string_view name) {
  constexpr std::array<std::string_view, 6> kNames{"HOSTNAME", "LOGNAME", "OLDPWD", "PWD", "TERM", "USER"};
  const auto family = to_lower(name.substr(0, name.find('_')));
  return family == "lane" || family == "lanekeep" || family == "laneward" ||
         std::ranges::count(kNames, name) > 0;
}

bool is_plain_path(const std::string& path) {
  return path.size() < 256 && path.starts_with('/') && printable(path) == path && !contains(path, ":") &&
         path == '/' + join(split(path, '/'), "/") && !contains(path + '/', "/../") &&
         !contains(path + '/', "/./");
}

void add_to_path(std::string& path, const std::string& folder) {
  if (std::ranges::count(split(path, ':'), folder) == 0) path += ':' + folder;
}

}  // namespace

Result<Described> read_description(std::string_view json) {
  const auto image = TRY(parse_json(json));
  auto described = TRY(decoding("description of the image", [&] {
    Described read{.id = image.at("Id").get<std::string>(),
                   .platform = concat(image.value("Os", ""), '/', image.value("Architecture", ""))};
    const auto field = [&](const char* pointer) {
      const Json::json_pointer place(pointer);
      return image.contains(place) ? image.at(place) : Json();
    };
    if (const auto user = field("/Config/User"); !user.is_null()) user.get_to(read.user);
    if (const auto label = field("/Config/Labels/devcontainer.metadata"); !label.is_null())
      label.get_to(read.built.metadata);
    for (const auto& entry : field("/Config/Env")) {
      const auto assignment = entry.get<std::string>();
      const auto equals = assignment.find('=');
      if (equals == 0 || equals == std::string::npos || contains(assignment, {"\0", 1})) continue;
      read.built.environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
    return read;
  }));
  if (!image::is_digest(described.id)) return fail("the build gave no digest for its image");
  described.built.environment.emplace("PATH", kDockersPath);
  return described;
}

std::map<std::string, std::string> read_bases(std::string_view lines) {
  std::map<std::string, std::string> bases;
  for (const auto& line : split(lines, '\n')) {
    const auto parts = split(line, '@');
    if (parts.size() == 2 && is_image_name(parts[0]) && image::is_digest(parts[1]) &&
        bases.size() < kMostReported)
      bases[parts[0]] = parts[1];
  }
  return bases;
}

image::Interior interior_of(Environment environment, std::string_view facts, const std::string& workspace) {
  std::erase_if(environment, [](const auto& entry) { return is_not_the_images(entry.first); });
  auto& path = environment["PATH"];
  if (path.empty()) path = kDockersPath;
  add_to_path(path, "/usr/local/bin");  // Where --add puts programs.

  std::set<std::string> folders;
  for (const auto& line : split(facts, '\n')) {
    const auto space = line.find(' ');
    const auto fact = line.substr(0, space);
    const auto place = line.substr(space + 1);
    if (!is_plain_path(place)) continue;
    if (fact == "shell") environment.emplace("SHELL", place);
    if (fact == "home") environment.emplace("HOME", place);
    // The lane has a HOME of its own, so what `pip install --user` made would be lost to it.
    if (fact == "programs") add_to_path(path, place);
    if (fact == "python") environment.emplace("PYTHONUSERBASE", place);
    if (fact == "folder" && parent_of(place) == "/" && !is_system_place(place) &&
        folders.size() < kMostReported)
      folders.insert(place);
  }
  environment.emplace("SHELL", "/bin/sh");

  // The guard hides a home unless it is named, and this one is the image's.
  const auto home = variable(environment, "HOME");
  const auto holds_home = [&](const std::string& folder) { return is_within(home, folder); };
  if (is_plain_path(home) && std::ranges::any_of(folders, holds_home) &&
      contains(concat('\n', facts), concat("\nhome ", home, '\n')))
    folders.insert(home);
  // A link in the root folder lies in nothing that is shown, but the guard keeps the links that PWD takes.
  if (!workspace.empty() && parent_of(workspace) == "/") environment["PWD"] = workspace;
  return {std::move(environment), {folders.begin(), folders.end()}};
}

std::string advice_on_denials(const std::map<std::string, run::Denial>& denied) {
  std::set<std::string> flags;
  for (const auto& [to, denial] : denied) {
    if (!denial.needs.empty() && flags.size() < 10) flags.insert("--allow-net " + shell_quote(denial.needs));
  }
  if (flags.empty()) return {};
  return concat("; it was denied the network: if you trust it with that, add ",
                join({flags.begin(), flags.end()}, " "), " --purpose TEXT");
}

}  // namespace lanekeep::images
