// What a release stored, unpacked for today's programs. make_fixture.sh wrote the archives.
#pragma once

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

class Fixture {
 protected:
  explicit Fixture(const std::string& release) {
    space.ok(concat("mkdir ../srv; tar -xz --no-same-owner -C ../srv -f ",
                    shell_quote(source_path(concat("tests/compat/", release, ".tar.gz")))));
    space.environment["SAMPLE"] = "made-up-sample-key";
  }

  // Runs `script` in the repository, at the path that the stored files name.
  [[nodiscard]] Captured sh(const std::string& script) const {
    const auto inside =
        "mount --bind ../srv /srv; cd /srv/repo; export HOME=/srv/home LANEKEEP_HOME=/srv/state\n";
    return space.sh(concat("unshare -Urm sh -ec ", shell_quote(inside + script)));
  }

  std::string ok(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    auto ran = sh(script);
    if (ran.status != 0) throw std::runtime_error(concat(script, ": ", ran.out, ran.err));
    return std::move(ran.out);
  }

  [[nodiscard]] Json stored(const std::string& path) const {
    return must(parse_json(space.read("../srv/" + path)));
  }

  // Fields may have been added since.
  static void expect_all_of(const Json& then, const Json& now) {
    const auto fields = then.flatten(), found = now.flatten();
    for (const auto& field : fields.items())
      EXPECT_EQ(found.value(field.key(), Json("absent")), field.value()) << field.key();
  }

  Workspace space;
};

}  // namespace lanekeep::test
