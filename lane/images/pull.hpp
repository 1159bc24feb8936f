// Images that the operator names, which skopeo pulls on the host with the operator's own log-in. A name that
// a repository gives never comes here: the VM pulls that, through the broker.
#pragma once

#include "image/builder/architecture.hpp"

namespace lanekeep::images {

struct Pull {
  std::string name;      // What the build knows it as.
  std::string location;  // For skopeo. In a registry, it is pinned to `digest`.
  std::string digest;    // Of its manifest, or of the list of those.
};

// `reference` is as for `docker pull`, or has one of skopeo's transports, such as docker-daemon: or oci:.
Result<Pull> look_up(const std::string& name, const std::string& reference,
                     const image::Architecture& architecture);

// Writes an archive for `docker load`, in which the image is called `tag`.
Result<> pull(const Pull& pulled, const image::Architecture& architecture, const std::string& archive,
              const std::string& tag);

// These two are what `look_up` does to a reference before and after it asks for the digest.
Result<std::string> location_of(const std::string& reference);
std::string pinned(const std::string& location, const std::string& digest);

}  // namespace lanekeep::images
