// Which requests get a package registry's token. It may well be able to publish, and a lane must not.
// And which of a registry's redirects the broker follows for the lane.
#pragma once

#include "broker/server/context.hpp"
#include "broker/server/head.hpp"

namespace lanekeep::broker {

inline constexpr int kMostRedirects = 5;

// The first registry with a token that `request`, sent to `server` with no body, only reads; else null.
const ServedRegistry* registry_read_by(const Head& request, const Url& server,
                                       const std::vector<ServedRegistry>& registries);

// Whether that request asks one of the registries for a package's file, and says nothing else.
bool is_download(const Head& request, const Url& server, const std::vector<ServedRegistry>& registries);

// Where `response` sends a download, if that may be a public https server and the URL holds none of the
// token's `spellings`. A name's addresses are judged when it is dialled.
std::optional<Url> storage_named_by(const Head& response, const Strings& spellings);

}  // namespace lanekeep::broker
