// The files that make any image fit for a lane. They arrive as one archive, to be unpacked at the root.
#pragma once

#include "image/builder/architecture.hpp"

namespace lanekeep::machine {

// The first ordinary user of most images, who therefore owns the tools in their home folders.
inline constexpr std::uint32_t kContainerUser = 1000;

inline constexpr const char* kContainerTools = "/.lanekeep/tools";
inline constexpr const char* kContainerGuest = "/.lanekeep/tools/libexec/lanekeep/lane-guest";
inline constexpr const char* kContainerPrivateRoot = "/.lanekeep/run/lane";
inline constexpr const char* kContainerHome = "/.lanekeep/run/lane/home";
inline constexpr const char* kContainerTransferState = "/.lanekeep/run/transfer";
// For a work tree whose own path the image needs.
inline constexpr const char* kContainerSpareTree = "/.lanekeep/run/tree";

// Each file or folder of the archive that has no other above it. Kubernetes mounts them one by one.
struct Furniture {
  std::string path;
  bool writable = false;
};
std::vector<Furniture> furniture_for(const std::string& worktree);

// Where a work tree that is at `worktree` on the host goes.
std::string container_path_for(const std::string& worktree);

Result<> write_furniture(const std::string& worktree, const image::Architecture& architecture, int fd);

}  // namespace lanekeep::machine
