// Keeps a sign-in's token fresh. Its refresh token works only once, so the brokers of parallel lanes take
// turns, and each looks first whether another has just done it.
#pragma once

#include "broker/server/context.hpp"
#include "broker/sign_in.hpp"

namespace lanekeep::broker {

// Renews it if it is about to expire, or if `refused` is still its token.
Result<SignIn> fresh_sign_in(Context& context, const Secret& secret, const std::string& refused = {});

// Waits for a renewal that is under way, and lets no other start. To exit during one would lose the sign-in.
void stop_renewing();

}  // namespace lanekeep::broker
