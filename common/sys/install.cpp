#include "common/sys/install.hpp"

#include "common/sys/path.hpp"
#include "common/sys/system.hpp"

namespace lanekeep {

std::string_view version() { return LANEKEEP_VERSION; }

Result<Install> this_install() {
  const auto folder = parent_of(TRY(own_program_path()));
  const auto above = parent_of(folder);
  return Install{folder.ends_with("/libexec/lanekeep") ? parent_of(above) : above};
}

Result<std::string> state_folder(const Environment& environment) {
  if (const auto named = variable(environment, "LANEKEEP_HOME"); !named.empty()) return resolve_path(named);
  // The XDG specification says to ignore a relative path.
  if (const auto xdg = variable(environment, "XDG_STATE_HOME"); xdg.starts_with('/')) {
    return resolve_path(path_join(xdg, "lanekeep"));
  }
  if (const auto home = variable(environment, "HOME"); !home.empty()) {
    return resolve_path(path_join(home, ".local/state/lanekeep"));
  }
  return fail("there is no place for lanekeep's state: set HOME or LANEKEEP_HOME");
}

}  // namespace lanekeep
