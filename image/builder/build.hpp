// Builds an image: a Debian base, which is slow and so is cached, and a layer on top, which is quick.
//
// image/builder/ makes and keeps the images that VMs boot. It trusts Debian's signed archive, lanekeep's
// install, and what the operator adds. An OCI image is not trusted, and is handled only as bytes.
#pragma once

#include <functional>

#include "image/builder/store.hpp"

namespace lanekeep::image {

struct OciRequest {
  OciOrigin origin;
  bool afresh = false;  // Make the root again, though it is cached.
  // Called only where the root has to be made. The first may build other images, and the second may not.
  std::function<Result<>()> prepare;
  std::function<Result<OciRoot>(const std::string& file)> make;
};

struct BuildRequest {
  std::string name;
  Architecture architecture = kHostArchitecture;
  std::string tools_folder;  // Empty: this install's tools.
  Strings packages;
  Strings additions;      // See `added_layer`. A .deb is installed instead.
  std::string lock_file;  // Empty: the cache's own for this name.
  bool containers = false;
  bool locked = false;   // Fail unless the packages are exactly the lock file's.
  bool refresh = false;  // Fetch the base again, though it is cached.
  bool prunes = true;    // False for a build within another, whose base no image may be using yet.
  std::optional<OciRequest> oci;
};

struct Built {
  Image image;
  bool cached = false;  // The image was there already.
  std::string lock_file;
};

// Tells of its progress on stderr. A build that fails leaves the images and the lock file as they were.
Result<Built> build(const BuildRequest& request, const Install& install, const std::string& cache);

// Removes the images of that name, and the bases that only they used. Returns how many there were.
Result<std::size_t> remove(const std::string& name, const std::string& cache);

}  // namespace lanekeep::image
