// A call of git, taken apart as git takes it: global options, settings, and the command.
#pragma once

#include <optional>

#include "common/git/config.hpp"
#include "shim/ruling.hpp"

namespace lanekeep::shim {

struct Invocation {
  Environment environment;  // Without the variables that carry settings.
  Strings globals;          // Without those that carry settings.
  git::Settings settings;   // From the environment, then from the options.
  Strings command;          // The subcommand and its arguments. Empty when git stops before one.

  std::string folder = ".";  // After every -C.
  std::string git_dir;       // From GIT_DIR, --git-dir or --bare; relative to `folder`.
  std::string exec_path;     // From --exec-path=.
  bool bare = false;
  std::string puzzle;   // Why the call cannot be understood, if it cannot.
  bool located = true;  // False when the puzzle may hide which repository is meant.

  [[nodiscard]] std::string subcommand() const { return command.empty() ? "" : command[0]; }
  [[nodiscard]] Words arguments() const { return Words(command).subspan(command.empty() ? 0 : 1); }
};

Invocation parse_invocation(Words words, Environment environment);

// Reads global options from the front of `words` and makes the rest the command, as for an alias's expansion.
void read_words(Invocation& invocation, Words words);

}  // namespace lanekeep::shim
