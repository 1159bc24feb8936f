#include "image/builder/layer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/tar/writer.hpp"
#include "image/builder/digest.hpp"

namespace lanekeep::image {
namespace {

// What is needed of ELF's 64-bit headers. A Mac has no <elf.h>.
struct ElfHeader {
  std::array<char, 18> identity;
  std::uint16_t machine;
  std::array<char, 12> before_segments;
  std::uint64_t segments_at;
  std::array<char, 14> before_sizes;
  std::uint16_t segment_size;
  std::uint16_t segment_count;
};
static_assert(offsetof(ElfHeader, segment_count) == 56);
constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::uint32_t kInterpreterSegment = 3;

Result<> check_static(const std::string& path, const Architecture& architecture) {
  const auto fd = open_file(path, O_RDONLY);
  if (!fd) return fail(fd.error().message, "; this install of lanekeep is incomplete, so build it again");
  ElfHeader header{};
  if (::pread(fd->get(), &header, sizeof header, 0) != sizeof header ||
      std::string_view(header.identity.data(), kElfMagic.size()) != kElfMagic ||
      header.machine != architecture.elf_machine) {
    return fail(path, " is not a Linux program for ", architecture.debian,
                "; name a build of lanekeep for it with --tools FOLDER");
  }
  for (std::uint64_t i = 0; i < header.segment_count; ++i) {
    std::uint32_t type = 0;
    const auto offset = static_cast<off_t>(header.segments_at + i * header.segment_size);
    if (::pread(fd->get(), &type, sizeof type, offset) != sizeof type || type == kInterpreterSegment) {
      return fail(path, " is not static; use a build of lanekeep without sanitizers");
    }
  }
  return {};
}

Result<> add_tree(const std::string& source, const std::string& path, Layer& layer) {
  struct stat status {};
  if (::lstat(source.c_str(), &status) != 0) return fail_errno("cannot add ", source);
  if (S_ISLNK(status.st_mode)) {
    layer.push_back({tar::Kind::kSymlink, path, TRY(read_link(source)), 0777});
  } else if (S_ISREG(status.st_mode)) {
    // Root owns it in the guest, so the agent needs the bits for others.
    layer.push_back({tar::Kind::kFile, path, source, (status.st_mode & S_IXUSR) != 0 ? 0755U : 0644U});
  } else if (S_ISDIR(status.st_mode)) {
    layer.push_back({tar::Kind::kFolder, path});
    for (const auto& name : TRY(list_folder(source))) {
      TRY(add_tree(path_join(source, name), path_join(path, name), layer));
    }
  } else {
    return fail("cannot add ", source, ": it is not a file, a folder or a link");
  }
  return {};
}

}  // namespace

Result<Install> guest_tools(const Install& install, const Architecture& architecture,
                            const std::string& named) {
  if (!named.empty()) return Install{named};
  const auto is_here = [&](const char* tool) { return path_exists(path_join(install.root, tool)); };
  if (is_native(architecture) && std::ranges::any_of(kGuestTools, is_here)) return install;
  const auto folder = install.libexec(concat("guest-", architecture.debian));
  if (is_folder(folder)) return Install{folder};
  return fail("this install has no guest tools for ", architecture.debian, "; put a Linux build of them in ",
              folder,
              ", as `./dev guest-arm64` on Debian makes for arm64, or build the image with --tools FOLDER");
}

Result<Layer> tools_layer(const Install& tools, const Architecture& architecture) {
  Layer layer;
  for (const auto* tool : kGuestTools) {
    TRY(check_static(path_join(tools.root, tool), architecture));
    layer.push_back({tar::Kind::kFile, path_join(kGuestInstall, tool), path_join(tools.root, tool)});
  }
  layer.push_back(
      {tar::Kind::kSymlink, path_join(kGuestInstall, "bin/git"), "../libexec/lanekeep/git", 0777});
  return layer;
}

Layer machine_layer(const Install& install) {
  return {{tar::Kind::kFile, kGuestInit, install.share("image/lane-init")},
          {tar::Kind::kFile, kRootHelper, install.share("image/lane-errand")},
          {tar::Kind::kFile, "/usr/local/libexec/lanekeep/lane-mount-image",
           install.share("image/lane-mount-image")},
          {tar::Kind::kFile, "/etc/lanekeep/fstab", install.share("image/fstab"), 0644},
          {tar::Kind::kFile, "/etc/lanekeep/sshd_config", install.share("image/sshd_config"), 0644}};
}

Layer engine_layer(const Install& install) {
  const auto file = [&](const char* path, const char* name, unsigned mode) {
    return LayerEntry{tar::Kind::kFile, path, install.share(concat("image/containers/", name)), mode};
  };
  return {file("/usr/local/bin/docker", "docker", 0755),
          file("/usr/local/libexec/lanekeep/lane-dockerd", "lane-dockerd", 0755),
          file("/etc/lanekeep/daemon.json", "daemon.json", 0644),
          file("/etc/subuid", "subordinate-ids", 0644), file("/etc/subgid", "subordinate-ids", 0644)};
}

Result<Layer> added_layer(const std::string& addition) {
  const auto divide = addition.rfind(":/");
  const auto named = addition.substr(0, divide);
  const auto source = real_path(named);
  if (!source) return fail("cannot add ", named, ": ", std::strerror(source.error().code));
  const bool folder = is_folder(*source);
  // A program that was named through a link keeps the name that it is called by.
  const auto name = name_of(folder ? *source : named);
  auto path = path_join(folder ? "/opt" : "/usr/local/bin", name);
  if (divide != std::string::npos) {
    auto parts = split(addition.substr(divide + 1), '/');
    if (addition.ends_with('/') && !folder) parts.push_back(name);
    path = '/' + join(parts, "/");
    if (contains(path + '/', "/../") || contains(path + '/', "/./")) {
      return fail("cannot add ", named, " at ", path, ": spell the path without . or ..");
    }
  }
  Layer layer;
  TRY(add_tree(*source, path, layer));
  if (divide == std::string::npos && is_folder(*source + "/bin")) {
    for (const auto& program : TRY(list_folder(*source + "/bin"))) {
      if (program == "git") continue;  // On PATH, that name is the shim's.
      layer.push_back(
          {tar::Kind::kSymlink, "/usr/local/bin/" + program, concat(path, "/bin/", program), 0777});
    }
  }
  return layer;
}

Result<std::string> digest_of_layer(const Layer& layer) {
  std::string listing;
  for (const auto& entry : layer) {
    const auto content = entry.kind == tar::Kind::kFile ? TRY(digest_of_file(entry.source)) : entry.source;
    listing += concat(static_cast<int>(entry.kind), ' ', entry.mode, ' ', entry.path, '\0', content, '\0');
  }
  return digest_of(listing);
}

Layer with_folders(const Layer& layer) {
  std::map<std::string, LayerEntry> by_path;
  for (const auto& entry : layer) {
    if (entry.path != "/") by_path[entry.path] = entry;
    for (auto above = parent_of(entry.path); above != "/"; above = parent_of(above)) {
      if (!by_path.emplace(above, LayerEntry{tar::Kind::kFolder, above}).second) break;
    }
  }
  Layer complete;
  for (auto& entry : by_path) complete.push_back(std::move(entry.second));
  return complete;
}

Result<> write_layer(const Layer& layer, int fd) {
  tar::Writer writer(fd);
  for (const auto& entry : with_folders(layer)) {
    TRY(writer.add({.name = entry.path.substr(1),
                    .kind = entry.kind,
                    .mode = entry.mode,
                    .target = entry.kind == tar::Kind::kSymlink ? entry.source : ""},
                   entry.kind == tar::Kind::kFile ? TRY(read_file(entry.source, SIZE_MAX)) : ""));
  }
  return writer.finish();
}

}  // namespace lanekeep::image
