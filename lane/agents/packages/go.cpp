#include <algorithm>

#include "common/wire/json.hpp"
#include "lane/agents/packages/credentials.hpp"
#include "lane/agents/packages/managers.hpp"

namespace lanekeep::agents {

Result<Configuration> ask_go(const Inquiry& inquiry) {
  TRY(inquiry.settings(inquiry.place("XDG_CONFIG_HOME", ".config") + "/go/env"));
  const auto answer = TRY(parse_json(
      TRY(inquiry.ask({"go"}, {"env", "-json", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE"},
                      {{"GOTOOLCHAIN", "local"}}))));
  const auto netrc = TRY(inquiry.settings(inquiry.place("NETRC", ".netrc")));
  Configuration configuration{.redirects = true, .caches = {"go/pkg/mod"}};
  if (!netrc.empty()) configuration.token_files.push_back(inquiry.place("NETRC", ".netrc"));
  for (const auto& [name, value] : answer.items()) {
    if (value.is_string() && !value.get_ref<const std::string&>().empty()) {
      configuration.variables[name] = value.get<std::string>();
    }
  }

  // Proxies and the words "direct" and "off", parted by ',' or '|'.
  const auto listed = std::exchange(configuration.variables["GOPROXY"], {});
  for (std::size_t start = 0, end = 0; start < listed.size(); start = end + 1) {
    end = std::min(listed.find_first_of(",|", start), listed.size());
    std::string proxy(trim(listed.substr(start, end - start)));
    if (!proxy.empty() && proxy != "direct" && proxy != "off" && !proxy.starts_with("file:")) {
      configuration.registries.push_back(
          TRY(registry_at(contains(proxy, "://") ? proxy : "https://" + proxy, netrc)));
      proxy = configuration.registries.back().url;
    }
    configuration.variables["GOPROXY"] += proxy + listed.substr(end, 1);
  }
  if (configuration.registries.empty())
    return fail("GOPROXY names no proxy; set one with `go env -w GOPROXY=URL`");

  // NAME[+KEY] [URL]
  const auto checksums = split(variable(configuration.variables, "GOSUMDB"), ' ');
  if (checksums.size() > 1) {
    configuration.registries.push_back(TRY(registry_at(checksums[1], netrc)));
    configuration.variables["GOSUMDB"] = concat(checksums[0], ' ', configuration.registries.back().url);
  } else if (!checksums.empty() && checksums[0] != "off") {
    configuration.other_destinations = {checksums[0].substr(0, checksums[0].find('+'))};
  }
  return configuration;
}

}  // namespace lanekeep::agents
