// The commands that README.md gives.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep::test {

// Every command is of one kind, and each kind has a test that runs all of it.
enum class CommandKind {
  kDev,      // ./dev, in a fresh clone
  kInstall,  // With sudo, on a fresh machine
  kUse,      // All the others, in a repository
};

struct ReadmeCommand {
  std::string line;
  Strings shown;  // The output under it, in a `console` block.
};

std::vector<ReadmeCommand> readme_commands(CommandKind kind);

}  // namespace lanekeep::test
