#include "common/sys/install.hpp"

#include "common/sys/path.hpp"
#include "common/sys/system.hpp"

namespace lanekeep {
namespace {

struct OwnFolder {
  std::string_view holds, own_variable, xdg_variable, under_home;
};

Result<std::string> find_folder(const OwnFolder& folder, const Environment& environment) {
  if (const auto named = variable(environment, folder.own_variable); !named.empty())
    return resolve_path(named);
  // The XDG specification says to ignore a relative path.
  if (const auto xdg = variable(environment, folder.xdg_variable); xdg.starts_with('/')) {
    return resolve_path(path_join(xdg, "lanekeep"));
  }
  if (const auto home = variable(environment, "HOME"); !home.empty()) {
    return resolve_path(path_join(home, concat(folder.under_home, "/lanekeep")));
  }
  return fail("there is no place for lanekeep's ", folder.holds, ": set HOME or ", folder.own_variable);
}

}  // namespace

std::string_view version() { return LANEKEEP_VERSION; }

Result<Install> this_install() {
  const auto folder = parent_of(TRY(own_program_path()));
  const auto above = parent_of(folder);
  return Install{folder.ends_with("/libexec/lanekeep") ? parent_of(above) : above};
}

Result<std::string> state_folder(const Environment& environment) {
  return find_folder({"state", "LANEKEEP_HOME", "XDG_STATE_HOME", ".local/state"}, environment);
}

Result<std::string> cache_folder(const Environment& environment) {
  return find_folder({"images", "LANEKEEP_CACHE", "XDG_CACHE_HOME", ".cache"}, environment);
}

}  // namespace lanekeep
