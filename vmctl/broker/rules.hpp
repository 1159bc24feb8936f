// What one lane may reach, and with which keys. Empty rules deny everything.
#pragma once

#include <string>
#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::broker {

struct Exception {
  std::string to;  // HOST[:PORT] or *.SUFFIX[:PORT]; the port is 443 when none is given.
  std::string purpose;
};

// Brokered when it has an `upstream`; on demand when it has `commands`.
struct Secret {
  std::string name;      // The variable that holds the placeholder in the lane, or the key in a command.
  std::string from;      // env:NAME, file:PATH or op://...
  std::string upstream;  // https, or http on the host's loopback.
  std::string url_env;   // The variable that gives the lane the local base URL.
  Strings commands;      // Bindings for lane-exec, such as "gh pr view *".
  Strings network;       // What those commands may reach; for an upstream, its private addresses.
  bool as_file = false;  // The variable names a short-lived file that holds the key.
  bool consequential = false;  // For the approval of each use, not for the broker.
};

struct Rules {
  std::vector<Exception> network;
  std::vector<Secret> secrets;
};

// Whether each is well formed. They read no key and resolve no name.
Result<> validate(const Exception& exception);
Result<> validate(const Secret& secret);
Result<> validate(const Rules& rules);  // Also that no two secrets claim one variable.

// The exceptions that hold for a secret's own traffic, and not for the lane's.
std::vector<Exception> exceptions_of(const Secret& secret);

}  // namespace lanekeep::broker
