#include <algorithm>

#include "common/secrets/mask.hpp"
#include "lane/agents/packages/credentials.hpp"
#include "lane/agents/packages/managers.hpp"

namespace lanekeep::agents {
namespace {

// `pip config list` prints SECTION.KEY='VALUE', with a line break as \n. The last section here wins.
Strings pip_setting(std::string_view listing, std::string_view key) {
  std::string value;
  for (const auto* section : {"global", "install", ":env:"}) {
    const auto start = concat(section, '.', key, '=');
    for (const auto& line : split(listing, '\n')) {
      if (line.starts_with(start) && line.size() >= start.size() + 2) {
        value = line.substr(start.size() + 1, line.size() - start.size() - 2);
      }
    }
  }
  for (auto at = value.find("\\n"); at != std::string::npos; at = value.find("\\n"))
    value.replace(at, 2, " ");
  return split(value, ' ');
}

// pip's built-in index, and the host of its files.
Result<Strings> default_index(const Inquiry& inquiry) {
  const auto* script =
      "from pip._internal.models.index import PyPI; print(PyPI.simple_url, PyPI.file_storage_domain)";
  auto words = split(trim(TRY(inquiry.ask({"python3", "python"}, {"-c", script}))), ' ');
  if (words.size() != 2) return fail("pip names no index; set one with `pip config set global.index-url`");
  return words;
}

}  // namespace

Result<Configuration> ask_pip(const Inquiry& inquiry) {
  Configuration configuration{.dropped = {"PIP_CONFIG_FILE"}, .caches = {".cache/pip", ".cache/uv"}};
  Strings files{inquiry.place("XDG_CONFIG_HOME", ".config") + "/pip/pip.conf",
                inquiry.place("PIP_CONFIG_FILE", ".pip/pip.conf"), "/etc/pip.conf", "/etc/xdg/pip/pip.conf"};
  if (const auto prefix = inquiry.ask({"python3", "python"}, {"-c", "import sys; print(sys.prefix)"})) {
    files.push_back(concat(trim(*prefix), "/pip.conf"));
  }
  for (const auto& path : files) {
    if (secrets::credential_in(TRY(inquiry.settings(path)))) configuration.token_files.push_back(path);
  }
  const auto listing = TRY(inquiry.ask({"pip", "pip3"}, {"config", "list"}));
  const auto netrc = TRY(inquiry.settings(inquiry.place("NETRC", ".netrc")));
  if (!netrc.empty()) configuration.token_files.push_back(inquiry.place("NETRC", ".netrc"));
  auto indexes = pip_setting(listing, "index-url");
  const auto usual = default_index(inquiry);
  if (indexes.empty()) indexes = {TRY(Result<Strings>(usual)).front()};
  for (const auto& extra : pip_setting(listing, "extra-index-url")) indexes.push_back(extra);

  // Returns the index's URL for the lane.
  const auto open = [&](const std::string& index) -> Result<std::string> {
    if (index.starts_with("file:") || index.starts_with('/')) return index;
    const auto registry = TRY(registry_at(index, netrc));
    configuration.registries.push_back(beside_index(registry, {"simple", "+simple"}));
    if (usual && registry.url.starts_with(usual->front())) configuration.other_destinations = {usual->back()};
    return registry.url;
  };
  Strings urls;
  for (const auto& index : indexes) urls.push_back(TRY(open(index)));
  auto& variables = configuration.variables;
  variables = {{"PIP_INDEX_URL", urls.front()}, {"PIP_DISABLE_PIP_VERSION_CHECK", "1"}};
  if (urls.size() > 1) variables["PIP_EXTRA_INDEX_URL"] = join({urls.begin() + 1, urls.end()}, " ");
  if (const auto hosts = pip_setting(listing, "trusted-host"); !hosts.empty()) {
    variables["PIP_TRUSTED_HOST"] = variables["UV_INSECURE_HOST"] = join(hosts, " ");
  }

  // uv reads nothing of pip's. Told of the index that it would use anyway, it would overrule the project's.
  auto for_uv = variable(inquiry.environment(), "UV_DEFAULT_INDEX");
  if (for_uv.empty()) for_uv = variable(inquiry.environment(), "UV_INDEX_URL");
  if (for_uv.starts_with("http")) {
    variables["UV_DEFAULT_INDEX"] = TRY(open(for_uv));
  } else if (for_uv.empty() && (!usual || !urls.front().starts_with(usual->front()))) {
    variables["UV_DEFAULT_INDEX"] = urls.front();
  }
  if (urls.size() > 1 && !inquiry.environment().contains("UV_EXTRA_INDEX_URL"))
    variables["UV_EXTRA_INDEX_URL"] = variables["PIP_EXTRA_INDEX_URL"];
  return configuration;
}

}  // namespace lanekeep::agents
