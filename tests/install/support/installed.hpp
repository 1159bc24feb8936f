// What the tests of an install share.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

struct Packages {
  std::string tarball;
  std::string deb;
};

// Those of this build, made once for each process.
const Packages& packages();
bool can_make_packages();

// Puts `prefix`/bin on the workspace's PATH, in place of the build's.
void use_install(Workspace& space, const std::string& prefix);

// Has the real Claude Code, on a scripted model and with no route out, make a commit in `lane claude` of the
// install at `prefix`, and lands it. This moves the process to a network of its own for good. Returns false
// if the agents are not installed.
bool use_claude(Workspace& space, const std::string& prefix);

// Scripts for `sh -e` in a fresh repository, which between them use every program and library of an install.
inline constexpr const char* kUseInPlace = R"(
  lane doctor >&2
  lane run --own src --allow-net example.invalid --purpose 'start the broker' -- sh -ec '
    echo "// in place" >>src/main.c; git status --short; lane-envscrub -- lane-guard -- true; lane-exec --help'
  lane diff last | grep -x '+// in place'
  lane-evidence check . write src
  lane commit last --brief-met -m 'In place'
  test $(lane run -- git push >&2 || echo $?) = 3
)";
inline constexpr const char* kUseInVm = R"sh(
  lane image build
  lane run --vm --own src -- sh -c 'uname -r >src/kernel'
  lane apply last
  test -s src/kernel; test "$(cat src/kernel)" != "$(uname -r)"
)sh";

}  // namespace lanekeep::test
