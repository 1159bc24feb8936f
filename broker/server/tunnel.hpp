// Carries a CONNECT tunnel's bytes both ways, until both ways have ended.
#pragma once

#include <functional>

#include "broker/server/dial.hpp"
#include "broker/server/tls_hello.hpp"

namespace lanekeep::broker {

// None of the client's bytes pass until `approves` has seen how they start. The server may speak first, as
// in SSH. A hello that stalls for `patience` is shown to `approves` as it stands, incomplete.
void run_tunnel(Stream& client, std::string client_unread, Link& link, std::chrono::milliseconds patience,
                const std::function<bool(const Hello&)>& approves);

// Why a tunnel to `to` must not carry this hello; empty if it may.
std::string objection_to(const Hello& hello, const Destination& to);

}  // namespace lanekeep::broker
