// A repository for lanes that work on a copy.
#pragma once

#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {

struct CopySpace : LaneSpace {
  explicit CopySpace(User user = current_user()) : LaneSpace(user) {
    ok("seq 30 >numbers; git add numbers; git commit -qm Numbers");
  }

  static std::string run(const std::string& script, const std::string& flags = "--name a") {
    return concat("lane run --copy ", flags, " -- sh -ec ", shell_quote(script));
  }
  static std::string resume(const std::string& script, const std::string& flags = {}) {
    return concat("lane resume a ", flags, " -- sh -ec ", shell_quote(script));
  }
  // The lane does `before`, waits while the operator does `operators`, and then does `after`.
  static std::string run_beside(const std::string& before, const std::string& operators,
                                const std::string& after, const std::string& flags = "--name a") {
    return concat("rm -f ../out; { until grep -qs ^waiting ../out; do sleep 0.02; done; (set -e; ", operators,
                  ") >&2 || touch ../went-wrong; echo; } | ",
                  run(concat(before, "; echo waiting; read -r _; ", after), flags),
                  " >../out; test ! -e ../went-wrong; grep -v ^waiting ../out || true");
  }

  // An ignored folder that is too large to be copied.
  void add_dependencies() const {
    ok("echo node_modules >>.git/info/exclude; mkdir -p node_modules/dep; cd node_modules/dep; touch $(seq "
       "600);"
       "echo original >index.js");
  }
  // Each name, mode and byte of the checkout, and what git knows.
  [[nodiscard]] std::string checkout() const {
    return ok(
        "find . -name .git -prune -o -printf '%p %m %y %l\\n' | sort; find . -name .git -prune -o -type f "
        "-print0 | "
        "sort -z | xargs -0 sha1sum; git for-each-ref; git ls-files --stage; cat .git/config");
  }
};

class CopyForEachUser : public ::testing::TestWithParam<User> {
 protected:
  CopySpace space{GetParam()};
};

}  // namespace lanekeep::test
