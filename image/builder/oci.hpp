// An OCI image as part of a VM image. Its files are one ext4 file on the VM's disk, which the guest's PID 1
// mounts apart from lanekeep's own system. The host never looks inside that file.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "image/builder/layer.hpp"

namespace lanekeep::image {

// What a command needs to know of the image that it runs in.
struct Interior {
  Environment environment;
  Strings folders;  // Those that the guard would not show by itself, such as /go or /app.
  bool operator==(const Interior&) const = default;
};

// What the operator asked for.
struct OciOrigin {
  std::string kind;    // "image", "dockerfile" or "devcontainer".
  std::string source;  // A reference, or a file's path.
  Strings flags;       // Those of `lane image build` that make it again.
  std::string key;     // Covers every input of the build, and names its folder in roots/.
  bool operator==(const OciOrigin&) const = default;
};

// What the build made of that.
struct OciRoot {
  std::string digest;                        // A pulled image's manifest, or a built one's configuration.
  std::map<std::string, std::string> bases;  // The digest of each image that it was made from.
  Strings ignored;                           // What a devcontainer.json asked for in vain, and why.
  Interior interior;
  std::string file;  // The digest of the ext4 file.
  bool operator==(const OciRoot&) const = default;
};

struct Oci {
  OciOrigin origin;
  OciRoot root;
  bool operator==(const Oci&) const = default;
};

// The decoders are for use within `decoding`.
nlohmann::ordered_json encode(const Interior& interior);
Interior decode_interior(const nlohmann::ordered_json& json);
nlohmann::ordered_json encode(const Oci& oci);
Oci decode_oci(const nlohmann::ordered_json& json);

// The same without the variables and the flags, which may hold secrets.
nlohmann::ordered_json provenance(const Oci& oci);

// A folder of roots/ holds the ext4 file, and what is known of it.
std::string root_folder(const std::string& cache, const std::string& key);
std::string root_file(const std::string& folder);
Result<OciRoot> store_root(const std::string& folder, OciRoot root);
// Fails unless the file matches its digest.
Result<OciRoot> load_root(const std::string& folder);

// What puts the root in `folder` on a VM's disk.
Layer root_layer(const std::string& folder);

// `added`, moved to where it lies over the image's own files.
Result<Layer> over_the_root(Layer added);

}  // namespace lanekeep::image
