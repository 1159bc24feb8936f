// From the flags that name an OCI image to all that its build is given.
//
// lane/images/ turns an OCI image, a Dockerfile or a dev container into a VM's root file system. It trusts
// the operator's flags. It trusts no file of the repository's, no image, and nothing that the build's VM
// says.
#pragma once

#include "broker/rules.hpp"
#include "image/builder/oci.hpp"
#include "lane/images/context.hpp"
#include "lane/images/devcontainer.hpp"
#include "lane/images/pull.hpp"

namespace lanekeep::images {

// One of the first three is set.
struct Asked {
  std::string from;
  std::string dockerfile;
  bool devcontainer = false;
  std::string config;  // The devcontainer.json, if it is not in its usual place.
  std::string context;
  std::string target;
  Strings arguments;  // NAME=VALUE
  Strings pulls;      // [NAME=]REFERENCE
  bool set_up = true;
  broker::Rules network;
  image::Architecture architecture = image::kHostArchitecture;
};

struct DevContainerFile {
  std::string path;
  std::string bytes;
  std::string repository;
  Strings ignored;  // As far as is known before the image is there.

  [[nodiscard]] Result<DevContainer> parse(const BuiltImage& built = {}) const;
};

struct Recipe {
  Asked asked;
  image::OciOrigin origin;
  std::string scratch;  // A folder for its archives.
  std::vector<Pull> pulls;

  std::string image;       // Either the name of an image,
  std::string dockerfile;  // or a Dockerfile's text, with the next two.
  Strings build_flags;
  std::optional<Context> context;

  std::optional<DevContainerFile> devcontainer;
  std::optional<Context> workspace;  // The whole repository, where the file has set-up commands.
};

// Reads the files, and asks the registries for the digests of what the operator named. Nothing runs.
Result<Recipe> make_recipe(const Asked& asked, const Install& install, const std::string& scratch);

}  // namespace lanekeep::images
