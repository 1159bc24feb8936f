// Where a call of git would send a repository's content.
#pragma once

#include "shim/judge.hpp"

namespace lanekeep::shim {

// The URLs that the call pushes to, once remotes and insteadOf are resolved. None unless it is a push.
Strings push_urls(const Invocation& call, Lookups& lookups);

// Whether it sends by some other route, such as mail.
bool is_sender(const Invocation& call);

}  // namespace lanekeep::shim
