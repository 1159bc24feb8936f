// Carries out a recipe in a VM that is made for it. Docker builds and unpacks there, in a guarded command
// whose only way out is the broker, so the host runs no Dockerfile and unpacks no layer.
#pragma once

#include "image/builder/build.hpp"
#include "lane/images/recipe.hpp"

namespace lanekeep::images {

// The VM image that builds run in. It is an ordinary one, with a container engine.
inline constexpr const char* kBuilderImage = "lanekeep-builder";

// `image::build`, for an image whose lanes see what `asked` names. With `afresh`, that is built again though
// nothing has changed. Tells of its progress on stderr.
Result<image::Built> build(const Asked& asked, bool afresh, image::BuildRequest request,
                           const Install& install, const std::string& cache);

}  // namespace lanekeep::images
