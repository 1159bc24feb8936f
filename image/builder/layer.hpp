// The files that go on top of the Debian base: the guest tools, PID 1, and what the user adds.
#pragma once

#include <vector>

#include "common/sys/install.hpp"
#include "common/tar/entry.hpp"
#include "image/builder/architecture.hpp"

namespace lanekeep::image {

inline constexpr const char* kGuestInstall = "/usr/local";
inline constexpr const char* kGuestInit = "/usr/local/libexec/lanekeep/lane-init";
inline constexpr const char* kRootHelper = "/usr/local/libexec/lanekeep/lane-errand";
inline constexpr const char* kGuestRealGit = "/usr/lib/lanekeep/git";

inline constexpr std::array kGuestTools{"bin/lane-guard", "bin/lane-envscrub", "bin/lane-exec",
                                        "libexec/lanekeep/git", "libexec/lanekeep/lane-guest"};

// Owned by root. The folders above it are made as needed.
struct LayerEntry {
  tar::Kind kind = tar::Kind::kFile;  // A file, a folder or a symlink.
  std::string path;                   // In the guest.
  std::string source;                 // A file on the host, or a link's target.
  unsigned mode = 0755;
};

using Layer = std::vector<LayerEntry>;

// Where the guest tools are: in the folder `named`, else the install's own if they run on `architecture`,
// else in its libexec/lanekeep/guest-ARCH, which is laid out as an install.
Result<Install> guest_tools(const Install& install, const Architecture& architecture,
                            const std::string& named = {});

// The guest tools of `tools`, with the shim as git. Each must be a static program for `architecture`.
Result<Layer> tools_layer(const Install& tools, const Architecture& architecture);

// What makes the base a lanekeep VM: PID 1, its settings and the helper that acts as root.
Layer machine_layer(const Install& install);

// Docker, Compose, and the programs by which root maps a range of ids.
inline constexpr std::array kEnginePackages{"docker-compose", "docker.io", "uidmap"};
// What makes those packages a lane's container engine.
Layer engine_layer(const Install& install);

// One `--add`: FILE goes in /usr/local/bin, FOLDER in /opt with its bin/ on PATH, and SOURCE:/PATH at PATH.
Result<Layer> added_layer(const std::string& addition);

// Covers each entry's path, mode and content.
Result<std::string> digest_of_layer(const Layer& layer);

// `layer`, with every folder that holds an entry listed once, before what it holds.
Layer with_folders(const Layer& layer);

// A tar archive that is the same, byte for byte, for the same layer.
Result<> write_layer(const Layer& layer, int fd);

}  // namespace lanekeep::image
