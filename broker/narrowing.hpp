// `requests`: the methods and paths to which a destination or a key is limited.
//
// Servers disagree on how to read a path, and the broker cannot know which kind it faces. So a request passes
// only if every usual reading of it is allowed.
#pragma once

#include <string_view>

#include "broker/destination.hpp"
#include "broker/rules.hpp"

namespace lanekeep::broker {

// One entry: METHOD[,METHOD]... or *, a space, and a path in which * stays within a segment and a segment
// that is ** stands for any number of them.
Result<> validate_request_rule(std::string_view rule);

struct RequestSummary {
  std::string_view method;
  std::string_view target;  // The path and the query, as they would be sent.
  Strings field_names;
  bool has_body = false;
};

// Why none of `rules` allows the request; empty if one does.
std::string objection_to_request(const RequestSummary& request, const Strings& rules);

// Those of every exception that names `to`. If there are any, no other exception makes it wider.
Strings requests_for(const Rules& rules, const Destination& to);

// Whether the broker also serves this key under its upstream's own name, for clients that have no base URL.
bool is_served_by_name(const Secret& secret);

// The destinations and upstreams that are narrowed, as the rules spell them.
Strings narrowed_destinations(const Rules& rules);

}  // namespace lanekeep::broker
