// The one decision: whether a call of git is a read. The shim and `lane explain git` both come here.
#pragma once

#include "shim/invocation.hpp"

namespace lanekeep::shim {

// What only the real git or the disk can say. The usual reads ask none of it.
class Lookups {
 public:
  virtual ~Lookups() = default;

  // The settings in the config files that git would read for this call.
  virtual git::Settings stored_settings(const Invocation& call) = 0;
  // Those in files that the caller named in place of the user's own, by GIT_CONFIG_GLOBAL or _SYSTEM.
  virtual git::Settings named_settings(const Invocation& call) = 0;
  // Whether the option tables cover the real git's version.
  virtual bool knows_every_option() = 0;
  virtual std::string current_branch(const Invocation& call) = 0;
  // What a read prints, made where `call` would run. Nothing if it fails, and then no call is excused by it.
  virtual std::optional<std::string> output(const Invocation& /*call*/, const Strings& /*command*/) {
    return std::nullopt;
  }
};

struct Judgement {
  Ruling ruling;
  Invocation call;  // With aliases expanded, so that git runs what was judged.
};

Judgement judge(Invocation call, Lookups& lookups);

// What the call's settings and variables, or a config file that they name, would add to a read.
std::optional<Ruling> objection_to_call(const Invocation& call, Lookups& lookups);

}  // namespace lanekeep::shim
