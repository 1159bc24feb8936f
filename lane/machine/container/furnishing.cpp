#include "lane/machine/container/furnishing.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/tar/writer.hpp"
#include "common/wire/lane_card.hpp"
#include "image/builder/layer.hpp"

namespace lanekeep::machine {
namespace {

constexpr const char* kOwnFolder = "/.lanekeep/run";

// A work tree below one of these would be part of the system, or of ours.
constexpr std::array kContainerSystem{"/.lanekeep", "/bin", "/dev",  "/etc", "/lane", "/lib",    "/lib64",
                                      "/proc",      "/run", "/sbin", "/sys", "/usr",  "/var/run"};

// Programs ask who their user is, and an image need not know this one.
std::vector<std::pair<std::string, std::string>> settings_files() {
  return {{"/etc/passwd", concat("root:x:0:0::/root:/bin/sh\nlane:x:", kContainerUser, ':', kContainerUser,
                                 "::", wire::kPrivateHome, ":/bin/sh\nnobody:x:65534:65534::/:/bin/false\n")},
          {"/etc/group", concat("root:x:0:\nlane:x:", kContainerUser, ":\nnogroup:x:65534:\n")},
          // /etc/profile sets PATH afresh, and agents start login shells.
          {"/etc/profile.d/zz-lanekeep.sh", "[ -z \"${LANEKEEP_PATH-}\" ] || PATH=$LANEKEEP_PATH:$PATH\n"}};
}

}  // namespace

std::vector<Furniture> furniture_for(const std::string& worktree) {
  std::vector<Furniture> furniture{
      {kContainerTools}, {parent_of(wire::kPrivateHome)}, {kOwnFolder, true}, {"/tmp", true}};
  for (const auto& [path, text] : settings_files()) furniture.push_back({path});
  if (!is_within(worktree, kOwnFolder) && !is_within(worktree, "/tmp")) furniture.push_back({worktree, true});
  return furniture;
}

std::string container_path_for(const std::string& worktree) {
  const bool taken = std::ranges::any_of(kContainerSystem, [&](const char* system) {
    return is_within(worktree, system) || is_within(system, worktree);
  });
  return taken || worktree == "/tmp" ? kContainerSpareTree : worktree;
}

// The folders above these are not listed, so that the image's own stay as they are.
Result<> write_furniture(const std::string& worktree, const image::Architecture& architecture, int fd) {
  const auto tools = TRY(image::guest_tools(TRY(this_install()), architecture));
  TRY(image::tools_layer(tools, architecture));  // Which checks that they are static, and for that machine.
  tar::Writer writer(fd);
  const auto add_folder = [&](const std::string& path, std::uint32_t mode, std::uint32_t owner) {
    return writer.add({.name = path.substr(1), .kind = tar::Kind::kFolder, .mode = mode, .owner = owner});
  };
  TRY(add_folder("/tmp", 01777, 0));
  for (const auto& path : {std::string(kOwnFolder), worktree}) TRY(add_folder(path, 0755, kContainerUser));
  // An agent's settings name the HOME by this path, which the guard can mount only in a namespace.
  TRY(writer.add(
      {.name = wire::kPrivateHome + 1, .kind = tar::Kind::kSymlink, .mode = 0777, .target = kContainerHome}));
  for (const auto& [path, text] : settings_files()) TRY(writer.add({.name = path.substr(1)}, text));
  for (const auto* tool : image::kGuestTools) {
    const auto file = TRY(open_file(path_join(tools.root, tool), O_RDONLY));
    struct stat status {};
    if (::fstat(file.get(), &status) != 0) return fail_errno("cannot read ", tool);
    TRY(writer.add_from({.name = path_join(kContainerTools + 1, tool),
                         .mode = 0755,
                         .size = static_cast<std::uint64_t>(status.st_size)},
                        file.get()));
  }
  return writer.finish();
}

}  // namespace lanekeep::machine
