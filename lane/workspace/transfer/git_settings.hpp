// The repository's config, as the guest's copy gets it.
#pragma once

#include "common/git/config.hpp"

namespace lanekeep::transfer {

// The least that makes a git folder of the same object format, in a layout that git 2.39 reads.
git::Settings format_settings(const git::Settings& host);

// The host's settings, less those that describe its own machine or storage, with `format_settings`.
git::Settings guest_settings(const git::Settings& host);

}  // namespace lanekeep::transfer
