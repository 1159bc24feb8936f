// What the caller's settings and variables would make a read do.
#pragma once

#include "shim/invocation.hpp"

namespace lanekeep::shim {

// The first setting or variable that makes the call more than a read.
std::optional<Ruling> objection_to_settings(const Invocation& call);

// The same for a config file that the caller named. Only a setting that runs a program counts there.
std::optional<Ruling> objection_to_file(const git::Settings& settings, const Invocation& call);

// The call with nothing left in its settings and variables but what is harmless, and with those added
// that keep a read from fetching or locking.
Invocation disarmed(Invocation call);

}  // namespace lanekeep::shim
