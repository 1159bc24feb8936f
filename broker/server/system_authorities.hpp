// The certificate authorities that this machine trusts, for a lane that must trust the broker's as well.
#pragma once

#include "common/sys/environment.hpp"

namespace lanekeep::broker {

// In PEM: those in the file `bundle` and those that OpenSSL would find by their hash in `folders`.
std::string authorities_in(const std::string& bundle, const Strings& folders);

// Those in OpenSSL's own file, or where it has none, as on Fedora, in its folder; and those in SSL_CERT_DIR.
std::string find_system_authorities(const Environment& environment);

}  // namespace lanekeep::broker
