#include "lane/images/pull.hpp"

#include <algorithm>

#include "common/host/advice.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/json.hpp"
#include "image/builder/digest.hpp"
#include "lane/images/devcontainer.hpp"

namespace lanekeep::images {
namespace {

constexpr std::string_view kRegistryTransport = "docker://";
constexpr std::array kEngineTransports{"docker-daemon:", "containers-storage:"};
constexpr std::array kFileTransports{"docker-archive:", "oci-archive:", "oci:", "dir:"};

// Like Docker, we let a registry on the loopback do without TLS.
bool is_on_loopback(std::string_view location) {
  if (!location.starts_with(kRegistryTransport)) return false;
  location.remove_prefix(kRegistryTransport.size());
  const auto slash = location.find('/');
  const auto host = location.substr(0, std::min(slash, location.find(':')));
  return slash != std::string_view::npos && (host == "localhost" || host == "127.0.0.1");
}

// skopeo's last line is `time="…" level=fatal msg="CAUSE"`.
std::string cause_from_skopeo(const std::string& errors) {
  const auto lines = split(errors, '\n');
  if (lines.empty()) return "skopeo printed nothing";
  const auto start = lines.back().find("msg=");
  const auto quoted = parse_json(start == std::string::npos ? "" : lines.back().substr(start + 4));
  return (quoted && quoted->is_string() ? quoted->get<std::string>() : lines.back()).substr(0, 400);
}

Result<std::string> skopeo(const image::Architecture& architecture, const std::string& what, Strings words) {
  if (!find_program("skopeo", variable("PATH")))
    return fail("pulling an image needs skopeo; ", how_to_install("skopeo", "skopeo"));
  words.insert(words.begin(),
               {"skopeo", "--override-os", "linux", "--override-arch", std::string(architecture.debian)});
  auto ran = TRY(capture({.argv = std::move(words), .dies_with_parent = true}));
  if (ran.status == 0) return std::move(ran.out);
  return fail("cannot pull ", what, ": ", cause_from_skopeo(ran.err),
              "; check the name, and for a private image run `skopeo login` or `docker login`");
}

}  // namespace

Result<std::string> location_of(const std::string& reference) {
  for (const auto* transport : kEngineTransports) {
    if (reference.starts_with(transport)) return reference;
  }
  for (const std::string transport : kFileTransports) {
    if (reference.starts_with(transport))
      return transport + path_join(TRY(current_folder()), reference.substr(transport.size()));
  }
  auto name = reference.substr(reference.starts_with(kRegistryTransport) ? kRegistryTransport.size() : 0);
  if (!is_image_name(name))
    return fail("'", reference.substr(0, 200), "' is not the name of an image; give one such as debian:12");
  const auto location = concat(kRegistryTransport, name);
  // skopeo refuses a tag beside a digest, where Docker goes by the digest.
  const auto at = name.find('@');
  return at == std::string::npos ? location : pinned(location, name.substr(at + 1));
}

std::string pinned(const std::string& location, const std::string& digest) {
  if (!location.starts_with(kRegistryTransport)) return location;
  const auto named = location.substr(0, location.find('@'));
  return concat(named.substr(0, named.find(':', named.rfind('/'))), '@', digest);
}

Result<Pull> look_up(const std::string& name, const std::string& reference,
                     const image::Architecture& architecture) {
  const auto location = TRY(location_of(reference));
  Strings words{"inspect", "--no-tags", "--format", "{{.Digest}} {{.Os}}/{{.Architecture}}", location};
  if (is_on_loopback(location)) words.emplace_back("--tls-verify=false");
  const auto answer = split(trim(TRY(skopeo(architecture, reference, words))), ' ');
  if (answer.size() != 2 || !image::is_digest(answer[0]))
    return fail("cannot pull ", reference, ": skopeo gave no SHA-256 digest for it");
  if (answer[1] != concat("linux/", architecture.debian)) {
    return fail(reference, " is for ", answer[1].substr(0, 40), ", and the VM is for linux/",
                architecture.debian, "; name another image, or give --arch");
  }
  return Pull{name, pinned(location, answer[0]), answer[0]};
}

Result<> pull(const Pull& pulled, const image::Architecture& architecture, const std::string& archive,
              const std::string& tag) {
  // The archive's format holds no signature. The operator's policy.json has checked any by then.
  Strings words{"copy", "--quiet", "--remove-signatures", pulled.location,
                concat("docker-archive:", archive, ':', tag)};
  if (is_on_loopback(pulled.location)) words.emplace_back("--src-tls-verify=false");
  TRY(skopeo(architecture, pulled.location, words));
  return {};
}

}  // namespace lanekeep::images
