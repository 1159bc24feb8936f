// The cache of built images. It is apart from lanekeep's state, so that many state folders can share it:
//
//   bases/KEY/          Debian with one choice of packages
//   images/NAME-TOOLS/  kernel, initrd, disk, packages.lock and image.json
//   roots/KEY/          the files of one OCI image
//   locks/NAME.lock     the packages of the last build of NAME
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "image/builder/layer.hpp"
#include "image/builder/oci.hpp"

namespace lanekeep::image {

inline constexpr std::array kImageFiles{"kernel", "initrd", "disk", "packages.lock"};

// From a file's name to its digest.
using Digests = std::map<std::string, std::string>;

struct Image {
  std::string name;
  std::string folder;
  std::string digest;  // Of `files`.
  Digests files;
  Architecture architecture = kHostArchitecture;
  std::string built;
  std::string lanekeep;      // The version that built it.
  std::string tools;         // See `tools_digest`.
  std::string tools_folder;  // Where the tools came from, if not from the install that built it.
  std::string base;          // Its key in bases/.
  Strings packages;          // Those that the user asked for.
  Digests added;             // By `--add` argument.
  std::uint64_t disk_size = 0;
  bool containers = false;  // Whether it has a container engine.
  std::optional<Oci> oci;   // If set, lanes see its files, and not those of the base.
};

// `given`, else $LANEKEEP_IMAGE, else "default".
Result<std::string> chosen_name(const std::string& given, const Environment& environment);

// Covers all that `install` puts in an image: the guest tools, PID 1 and the recipe of the base.
Result<std::string> tools_digest(const Install& install, const std::string& tools_folder,
                                 const Architecture& architecture);
Result<std::string> recipe_digest(const Install& install);

// Whether the image holds what `install` would put in it today.
bool is_current(const Image& image, const Install& install);

// The command that builds the image again, with all that was added to it.
std::string build_command(const Image& image);

struct Listing {
  std::vector<Image> images;  // Newest first.
  Strings damaged;            // One message for each image that cannot be read.
};
Result<Listing> list_images(const std::string& cache);

struct Needs {
  bool containers = false;
};

// The image of that name that `install` can use. The error says how to get one.
Result<Image> find_image(const std::string& cache, const std::string& name, const Install& install,
                         Needs needs = {});

// Checks the image's files, or copies of them in `folder`, against its digest.
Result<> verify(const Image& image, const std::string& folder);

Result<Digests> digests_in(const std::string& folder);
std::string digest_of_files(const Digests& files);

// Where an image came from: `image` in a run's manifest.
nlohmann::ordered_json provenance(const Image& image);
Result<> store_image(const Image& image, const std::string& folder);
Result<Image> load_image(const std::string& folder);

// Removes every build of that name, readable or not. Returns how many there were.
Result<std::size_t> remove_images(const std::string& cache, const std::string& name);

// Removes old builds, the bases and roots that no image uses, and the remains of builds that were cut short.
// The caller holds the cache's lock.
Result<> prune(const std::string& cache);

}  // namespace lanekeep::image
