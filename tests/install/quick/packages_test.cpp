// The tarball and the .deb, as far as they can be tried without a machine of their own.
#include "common/sys/quote.hpp"
#include "tests/install/support/installed.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class Packaged : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!can_make_packages()) GTEST_SKIP() << "packages are made on Debian or Ubuntu";
    space.environment["TARBALL"] = packages().tarball;
    space.environment["DEB"] = packages().deb;
    space.environment["PREFIX"] = space.home() + "/my tools";
  }
  void unpack_tarball() { space.ok(R"(cd; tar -xf $TARBALL; mv lanekeep-* "$PREFIX")"); }

  LaneSpace space{User::kOrdinary};
};

TEST_F(Packaged, TarballWorksWhereItIsMovedAndLoadsItsOwnLibraries) {
  unpack_tarball();
  use_install(space, space.environment["PREFIX"]);
  space.ok(kUseInPlace);
  const auto loaded = space.ok(R"(LD_DEBUG=libs lane run -- sh -c 'echo more >>README.md' 2>&1 |
                                  sed -n 's/.*calling init: //p' | grep -v "^$PREFIX/" | sed 's,.*/,,; s/[.-].*//' | sort -u)");
  EXPECT_THAT(split(loaded, '\n'), ::testing::IsSubsetOf({"ld", "libc", "libcrypto", "libgcc_s", "libm",
                                                          "libresolv", "libssl", "libstdc++", "libz"}));
  EXPECT_THAT(loaded, HasSubstr("libc\n"));
  EXPECT_THAT(space.ok("man -w lane-guard"), StartsWith(space.environment["PREFIX"]));
}

TEST_F(Packaged, EveryLibraryThatIsCarriedHasItsLicence) {
  unpack_tarball();
  const auto notices = space.environment["PREFIX"] + "/share/doc/lanekeep/third-party";
  const auto index = space.read(notices + "/INDEX");
  for (const auto* entry :
       {"static\tlibc6-dev\tglibc=", "static\tlibre2-dev", "static\tlibarchive-dev", "static\tlibssl-dev",
        "headers\tnlohmann-json3-dev", "headers\tlibexpected-dev", "bundled\tlibgit2-"}) {
    EXPECT_THAT(index, HasSubstr(entry));
  }
  EXPECT_THAT(index, Not(HasSubstr("gtest")));
  for (const auto& line : split(index, '\n')) {
    const auto fields = split(line, '\t');
    EXPECT_TRUE(fields.size() < 3 || space.exists(concat(notices, '/', fields[1], ".copyright"))) << line;
  }
  EXPECT_THAT(space.read(notices + "/common-licenses/LGPL-2.1"), HasSubstr("LESSER GENERAL PUBLIC LICENSE"));
}

TEST_F(Packaged, DebNamesWhatIsLoadedLateAndKeepsToUsr) {
  EXPECT_THAT(space.ok("dpkg-deb --field $DEB Depends"),
              ::testing::AllOf(HasSubstr("libgit2-"), HasSubstr(" git,")));
  const auto files = split(space.ok("dpkg-deb --fsys-tarfile $DEB | tar -t | grep -v '/$'"), '\n');
  EXPECT_THAT(files,
              ::testing::IsSupersetOf(
                  {"./usr/bin/lane", "./usr/libexec/lanekeep/git", "./usr/share/man/man1/lane.1.gz",
                   "./usr/share/zsh/vendor-completions/_lanekeep", "./usr/share/doc/lanekeep/copyright",
                   "./usr/share/doc/lanekeep/third-party/libc6-dev.copyright"}));
  EXPECT_THAT(files, ::testing::Each(::testing::ContainsRegex("^./usr/(bin/lane|libexec/lanekeep/|share/)")));
}

TEST_F(Packaged, DebInstallsItsProfileOnlyForAnAppArmorThatReadsItAndKeepsAnEditedOne) {
  space.environment["DPKG_ROOT"] = space.home() + "/root";
  const auto profile = space.home() + "/root/etc/apparmor.d/lanekeep";
  space.ok(
      "dpkg-deb --raw-extract $DEB ~/root; mkdir -p ~/root/etc/apparmor.d/abi; touch "
      "~/root/etc/apparmor.d/abi/3.0");
  space.ok("~/root/DEBIAN/postinst configure");
  EXPECT_FALSE(space.exists(profile));
  space.ok("touch ~/root/etc/apparmor.d/abi/4.0; ~/root/DEBIAN/postinst triggered /etc/apparmor.d/abi");
  EXPECT_THAT(space.read(profile), HasSubstr("userns,"));
  space.ok("~/root/DEBIAN/prerm remove");
  EXPECT_FALSE(space.exists(profile));

  space.write(profile, "mine");
  EXPECT_THAT(space.ok("~/root/DEBIAN/postinst configure; ~/root/DEBIAN/prerm remove"),
              HasSubstr("keeping your"));
  EXPECT_EQ(space.read(profile), "mine");
}

}  // namespace
}  // namespace lanekeep::test
