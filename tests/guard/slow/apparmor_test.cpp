#include "tests/guard/apparmor.hpp"

namespace lanekeep::test {
namespace {

TEST(AppArmorProfile, TheRealParserCompilesItForAnyInstall) {
  Workspace space;
  space.environment["A"] = apparmor_folder();
  space.environment["PROFILE"] = space.install().share("apparmor/lanekeep");
  // It only compiles: nothing is loaded into this kernel.
  const std::string parser =
      R"( | "$A"/usr/lib/*-linux-gnu/ld-linux-* --library-path "$A"/usr/lib/*-linux-gnu "$A/usr/sbin/apparmor_parser" )"
      R"(--config-file /dev/null --skip-kernel-load --skip-cache --base "$A/etc/apparmor.d" )"
      R"(--kernel-features "$A/etc/apparmor.d/abi/4.0" )";
  EXPECT_EQ(space.ok("cat \"$PROFILE\"" + parser + "--debug | grep -c '^userns,'"), "3\n");
  EXPECT_THAT(space.sh("cat \"$PROFILE\"" + parser), Exits(0));
  EXPECT_THAT(space.sh(R"(sed 's|^@{lanekeep}=.*|@{lanekeep}="/home/a b/build"|' "$PROFILE")" + parser),
              Exits(0));
  EXPECT_THAT(space.sh("sed s/userns/usernames/ \"$PROFILE\"" + parser), Not(Exits(0)))
      << "the control failed";
}

}  // namespace
}  // namespace lanekeep::test
