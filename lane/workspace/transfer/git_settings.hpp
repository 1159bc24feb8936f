// The repository's config, as the guest's copy gets it.
#pragma once

#include "common/git/config.hpp"

namespace lanekeep::transfer {

// The least that makes a git folder of the same object format, in a layout that git 2.39 reads.
git::Settings format_settings(const git::Settings& host);

struct GitUse {
  bool is_private = false;  // The lane commits, and the repository's hooks run in it.
  bool is_local = false;    // The lane has the host's programs, filters among them.
};

// The host's settings, less those that describe its own machine or storage, with `format_settings`.
git::Settings guest_settings(const git::Settings& host, GitUse use = {});

}  // namespace lanekeep::transfer
