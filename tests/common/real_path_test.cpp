// `real_path` has a short cut of its own, which must change no answer.
#include <array>
#include <climits>
#include <cstdlib>

#include "common/sys/path.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(RealPath, AgreesWithTheCLibrary) {
  const Workspace space;
  space.ok(
      "mkdir -p a/b; touch a/file; ln -s a link; ln -s file a/last; ln -s gone dangling; ln -s loop loop");
  for (const auto* end : {"", "/", "/.", "/a/..", "/a/../a", "/a//b", "/a/./b", "/a/b", "/a/file", "/a/file/",
                          "/a/file/more", "/link", "/link/b", "/a/last", "/dangling", "/loop", "/missing"}) {
    const auto path = space.repo() + end;
    std::array<char, PATH_MAX> buffer{};
    const char* expected = ::realpath(path.c_str(), buffer.data());
    EXPECT_EQ(real_path(path).value_or("none"), expected != nullptr ? expected : "none") << path;
  }
}

}  // namespace
}  // namespace lanekeep::test
