// Tells a package registry from any other destination, so that a denial can name --allow-registry.
// It decides only what is suggested, and never what is opened.
#pragma once

#include "common/sys/environment.hpp"

namespace lanekeep::broker {

// "--allow-registry npm, or --allow-net registry.npmjs.org:443 --purpose TEXT"; for any other destination,
// the second alone. With the operator's variables, it also knows the registries in their settings.
std::string ways_to_allow(std::string_view destination, const Environment& operators = {});

}  // namespace lanekeep::broker
