#pragma once

#include "common/sys/result.hpp"
#include "vmctl/broker/address.hpp"

namespace lanekeep::broker {

using Addresses = std::vector<Address>;

// Asks the host's resolver, unless `host` is an address or a name for the loopback.
Result<Addresses> resolve(const std::string& host);

}  // namespace lanekeep::broker
