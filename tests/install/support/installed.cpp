#include "tests/install/support/installed.hpp"

#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"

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

bool use_claude(Workspace& space, const std::string& prefix) {
  if (!add_tools(space, "LANEKEEP_TEST_AGENTS")) return false;
  seal_network();
  const StandIn model(space, "model");
  model.write("command", "(id -un; echo $ANTHROPIC_API_KEY) >made; git add made; git commit -qm Made");
  space.environment.insert({{"ANTHROPIC_API_KEY", kModelKey},
                            {"ANTHROPIC_BASE_URL", "http://127.0.0.1:" + space.environment["MODEL"]},
                            {"ENABLE_TOOL_SEARCH", "false"}});
  EXPECT_EQ(space.ok("test $(id -u) != 0; command -v lane"), prefix + "/bin/lane\n");
  EXPECT_THAT(space.ok("lane claude --name claude -- -p start"), HasSubstr("The scripted work is done."));
  EXPECT_TRUE(contains(model.take_seen(), kModelKey));
  EXPECT_EQ(space.ok("lane commit claude --keep-commits >&2; git log -1 --format=%s lane/claude"), "Made\n");
  EXPECT_THAT(space.ok("git show lane/claude:made"), StartsWith(space.ok("id -un") + "lanekeep-placeholder"));
  return true;
}

}  // namespace lanekeep::test
