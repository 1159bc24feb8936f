// An install as a Mac has it: the host tools built from the POSIX twins, and no guest tool beside them.
#pragma once

#include "common/sys/quote.hpp"
#include "image/builder/architecture.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

inline std::string posix_install(const Workspace& space) { return space.root() + "/posix"; }

inline std::string guest_tools_place(const Workspace& space) {
  return concat(posix_install(space), "/libexec/lanekeep/guest-", image::kHostArchitecture.debian);
}

// Makes it, and puts it ahead of the real one on PATH.
inline void use_posix_install(Workspace& space) {
  space.environment.insert({{"BUILT", space.install().root}, {"POSIX", posix_install(space)}});
  space.ok(R"(cp -R "$BUILT/posix" "$POSIX"; cp -R "$BUILT/share" "$POSIX"
              cp "$BUILT/bin/lane-evidence" "$POSIX/bin")");
  space.environment["PATH"].insert(0, posix_install(space) + "/bin:");
}

inline void add_guest_tools(const Workspace& space) {
  space.ok(R"(ln -s "$BUILT" )" + shell_quote(guest_tools_place(space)));
}

}  // namespace lanekeep::test
