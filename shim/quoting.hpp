// The ways in which git packs words and settings into one string.
#pragma once

#include "common/git/config.hpp"

namespace lanekeep::shim {

// KEY=VALUE, or KEY alone, as after -c.
git::Setting setting_from(std::string_view assignment);

// Adds the settings in a value of GIT_CONFIG_PARAMETERS. False when it is malformed.
bool read_parameters(std::string_view text, git::Settings& settings);

// The output of `git config -z --list`.
git::Settings listed_settings(std::string_view text);

// An alias's words, split as git splits them. Empty when a quote is left open.
Strings split_alias(std::string_view text);

// The settings as a value for GIT_CONFIG_PARAMETERS.
std::string format_parameters(const git::Settings& settings);

}  // namespace lanekeep::shim
