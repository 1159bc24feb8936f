#include "tests/install/support/installed.hpp"

namespace lanekeep::test {

const Packages& packages() {
  static const auto folder = must(TempFolder::make("/var/tmp/lanekeep-test-"));
  static const Packages made = [] {
    auto environment = current_environment();
    environment.try_emplace("LANEKEEP_MAINTAINER", "Test Suite <test@example.org>");
    const auto files = split(must(output_of({.argv = {source_path("packaging/build.sh"),
                                                      Workspace().install().root, folder.path()},
                                             .environment = environment})),
                             '\n');
    must(output_of({.argv = {"chmod", "755", folder.path()}}));
    return Packages{files.at(0), files.at(1)};
  }();
  return made;
}

bool can_make_packages() { return in_ci() || find_program("dpkg-shlibdeps", variable("PATH")); }

void use_install(Workspace& space, const std::string& prefix) {
  auto& path = space.environment["PATH"];
  path.replace(path.find(space.install().root + "/bin"), space.install().root.size(), prefix);
}

}  // namespace lanekeep::test
