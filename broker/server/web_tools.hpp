// A model's API can search the web, fetch a URL or call an MCP server for whoever asks, which is a way out of
// a lane. The lane writes its own requests, so the broker reads each one, and lets through only what it
// understands. The rules hold for every maker's dialect at once, since a gateway may speak them all.
#pragma once

#include "broker/rules.hpp"
#include "broker/server/head.hpp"

namespace lanekeep::broker {

inline constexpr std::size_t kLongestModelRequest = std::size_t{64} << 20;
inline constexpr std::size_t kMostHeldForScreening = std::size_t{256} << 20;

// Each fails with what the request has that could make the server reach the web, or that cannot be read.
Result<> screen_head(const Head& request, Screening screening);
Result<> screen_body(std::string_view body);

}  // namespace lanekeep::broker
