// The certificate with which the broker answers for a package registry or a narrowed destination.
// Only its own lane trusts it.
#pragma once

#include "common/sys/result.hpp"

struct ssl_ctx_st;

namespace lanekeep::broker {

struct Identity {
  ssl_ctx_st* context;    // Lasts as long as the process.
  std::string authority;  // In PEM. Its key signs this one certificate, and is then forgotten.
};

Result<Identity> make_identity(const Strings& hosts);

}  // namespace lanekeep::broker
