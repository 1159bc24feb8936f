// The Debian base of an image, made by image/build-base.sh.
#pragma once

#include "image/builder/store.hpp"

namespace lanekeep::image {

// The container engine in which this host has to build a base. Empty where it can do so itself.
Result<std::string> engine_for_base();

// Fills the new folder `folder` with the files of an image that has no layer yet, and their digests.
// `packages` holds names, and absolute paths of .deb files. `pins` is apt preferences, or empty.
Result<> build_base(const Install& install, const Architecture& architecture, const Strings& packages,
                    const std::string& pins, const std::string& folder);

bool is_sound_base(const std::string& folder);

}  // namespace lanekeep::image
