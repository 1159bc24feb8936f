#include "broker/known_registries.hpp"

#include <algorithm>
#include <array>

#include "broker/egress.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::broker {
namespace {

struct KnownRegistry {
  std::string_view name;
  std::string_view hosts;
  std::string_view variables;
  std::string_view files;  // Below HOME.
  std::string_view key;    // Part of the name of each setting in them that names a registry.
};

constexpr std::array kKnownRegistries{
    KnownRegistry{"npm", "registry.npmjs.org registry.yarnpkg.com", "npm_config_registry NPM_CONFIG_REGISTRY",
                  ".npmrc", "registry"},
    KnownRegistry{"pypi", "pypi.org files.pythonhosted.org",
                  "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL",
                  ".config/pip/pip.conf .pip/pip.conf /etc/pip.conf", "index"},
    KnownRegistry{"cargo", "index.crates.io static.crates.io", "", ".cargo/config.toml", ""},
    KnownRegistry{"go", "proxy.golang.org sum.golang.org", "GOPROXY", ".config/go/env", "GOPROXY"},
};

bool has_url_of(const std::string& text, std::string_view destination) {
  for (auto at = text.find("http"); at != std::string::npos; at = text.find("http", at + 1)) {
    const auto url = parse_url(text.substr(at, text.find_first_of(" \r,|\"'#", at) - at));
    if (url && url->to.text() == destination) return true;
  }
  return false;
}

bool is_host_of(const KnownRegistry& registry, std::string_view destination, const Environment& operators) {
  for (const auto& host : split(registry.hosts, ' ')) {
    if (Destination{host}.text() == destination) return true;
  }
  for (const auto& name : split(registry.variables, ' ')) {
    if (has_url_of(variable(operators, name), destination)) return true;
  }
  if (!operators.contains("HOME")) return false;
  for (const auto& file : split(registry.files, ' ')) {
    const auto text = read_file(path_join(variable(operators, "HOME"), file), 1 << 20).value_or("");
    for (const auto& line : split(text, '\n')) {
      if (contains(line.substr(0, line.find('=')), registry.key) && has_url_of(line, destination))
        return true;
    }
  }
  return false;
}

}  // namespace

std::string ways_to_allow(std::string_view destination, const Environment& operators) {
  const auto* known = std::ranges::find_if(
      kKnownRegistries, [&](const auto& registry) { return is_host_of(registry, destination, operators); });
  if (known == kKnownRegistries.end()) return flag_to_allow(destination);
  return concat("--allow-registry ", known->name, ", or ", flag_to_allow(destination));
}

}  // namespace lanekeep::broker
