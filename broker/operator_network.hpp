// The operator's own way out: their proxy and their CA files, from the usual variables.
#pragma once

#include <optional>

#include "broker/destination.hpp"
#include "common/sys/environment.hpp"

namespace lanekeep::broker {

enum class Traffic { kPlainHttp, kOther };

// The proxy through which the operator would reach `to`, if any. One that cannot be used is an error,
// never a reason to go direct.
Result<std::optional<Url>> operator_proxy(const Environment& environment, const Destination& to,
                                          Traffic traffic);

// The variables in `environment` that set a proxy for some tool. Their values may hold a password.
Strings operator_proxy_variables(const Environment& environment);

// Each variable that names an existing CA file, with that file.
Environment operator_authorities(const Environment& environment);

// Every variable that can name a CA file, with the file that its readers now go by; empty for the system's.
Environment effective_authorities(const Environment& environment);

}  // namespace lanekeep::broker
