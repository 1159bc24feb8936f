// From a host name to its addresses.
#pragma once

#include "broker/address.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::broker {

using Addresses = std::vector<Address>;

// Asks the host's resolver, unless `host` is an address or a name for the loopback.
Result<Addresses> resolve(const std::string& host);

}  // namespace lanekeep::broker
