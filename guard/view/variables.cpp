#include "guard/view/variables.hpp"

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::guard {
namespace {

// Each names a place that its tool must write to. Without it the tool uses HOME, which is private.
constexpr std::array<std::string_view, 25> kWritablePlaces{
    "XDG_CACHE_HOME",    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",      "CARGO_HOME",
    "CARGO_TARGET_DIR",  "GOPATH",          "GOCACHE",       "GOMODCACHE",          "GOBIN",
    "GOTMPDIR",          "CCACHE_DIR",      "SCCACHE_DIR",   "npm_config_cache",    "NPM_CONFIG_CACHE",
    "YARN_CACHE_FOLDER", "PIP_CACHE_DIR",   "UV_CACHE_DIR",  "GRADLE_USER_HOME",    "DENO_DIR",
    "COREPACK_HOME",     "HISTFILE",        "ZDOTDIR",       "PYTHONPYCACHEPREFIX", "LANEKEEP_HOME"};

// Each leads to a service of the host's, and a tool that finds it set fails where it would do without.
constexpr std::array<std::string_view, 7> kHostServices{
    "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SSH_AUTH_SOCK", "TMUX", "STY"};

class Adjuster {
 public:
  Adjuster(const Layout& layout, const PrivateFolders& folders) : layout_(layout), folders_(folders) {}

  // The variable's value in the lane; nothing if it is better unset.
  [[nodiscard]] std::optional<std::string> adjust(std::string_view name, const std::string& value) const {
    if (std::ranges::count(kHostServices, name) != 0) return std::nullopt;
    if (name == "XDG_RUNTIME_DIR" || name == "TMP" || name == "TEMP" || name == "TEMPDIR")
      return folders_.temp;
    if (!value.starts_with('/') || is_within(value, "/lane") || is_within(value, folders_.home)) return value;
    const auto home =
        std::ranges::find_if(layout_.homes, [&](const auto& one) { return is_within(value, one); });
    const bool in_home = home != layout_.homes.end();
    if (std::ranges::count(kWritablePlaces, name) != 0) {
      const bool writable =
          layout_.view.is(value, Kind::kWritable) || (layout_.view.is(value, Kind::kScratch) && !in_home);
      return writable ? std::optional(value) : std::nullopt;
    }

    if (!in_home || contains(value, ":") || is_seen(value)) return value;
    // A tool told of a settings file that is not there stops; one told of a new folder makes it.
    if (path_exists(value) && !is_folder(value)) return std::nullopt;
    return folders_.home + value.substr(home->size());
  }

 private:
  [[nodiscard]] bool is_seen(const std::string& path) const {
    const auto* item = layout_.view.governing(path);
    if (item != nullptr && !starts_empty(item->second)) return true;
    return layout_.view.shows_something_within(path) && std::ranges::count(layout_.homes, path) == 0;
  }

  const Layout& layout_;
  const PrivateFolders& folders_;
};

}  // namespace

std::string search_path(const Request& request) {
  auto path = variable(request.environment, "PATH");
  if (path.empty()) path = "/usr/local/bin:/usr/bin:/bin";
  return request.path_first.empty() ? path : concat(join(request.path_first, ":"), ':', path);
}

Environment lane_environment(const Request& request, const Layout& layout, const PrivateFolders& folders) {
  const Adjuster adjuster(layout, folders);
  Environment environment = layout.toolchains.variables;
  for (const auto& [name, value] : request.environment) {
    if (auto adjusted = adjuster.adjust(name, value)) environment.emplace(name, std::move(*adjusted));
  }
  environment["HOME"] = folders.home;
  environment["TMPDIR"] = folders.temp;
  environment["PATH"] = search_path(request);
  return environment;
}

}  // namespace lanekeep::guard
