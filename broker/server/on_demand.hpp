// The broker's side of lane-exec: match, ask, fetch the key, run, redact.
#pragma once

#include "broker/server/context.hpp"

namespace lanekeep::broker {

// `unread` is the start of the call (see common/wire/exec_call.hpp).
void serve_exec_call(Context& context, Stream& client, std::string& unread);

}  // namespace lanekeep::broker
