#include "image/builder/oci.hpp"

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "image/builder/digest.hpp"

namespace lanekeep::image {
namespace {

constexpr int kRootVersion = 1;
constexpr const char* kGuestImageFolder = "/var/lib/lanekeep/image";  // As in image/lane-mount-image.

// In most images these are links, which a folder of the same name would hide.
constexpr std::array kUsualLinks{"/bin", "/lib", "/lib64", "/sbin"};
// Here the lane has lanekeep's files, and not the image's.
constexpr std::array kCovered{
    "/dev", "/proc", "/run", "/sys", "/tmp", "/usr/lib/lanekeep", "/var/lib/lanekeep", "/work"};

Json encode_root(const OciRoot& root) {
  return {{"digest", root.digest},
          {"bases", root.bases},
          {"ignored", root.ignored},
          {"interior", encode(root.interior)},
          {"file", root.file}};
}

OciRoot decode_root(const Json& json) {
  OciRoot root{.interior = decode_interior(json.at("interior"))};
  json.at("digest").get_to(root.digest);
  json.at("bases").get_to(root.bases);
  json.at("ignored").get_to(root.ignored);
  json.at("file").get_to(root.file);
  return root;
}

std::string root_facts(const std::string& folder) { return folder + "/root.json"; }

}  // namespace

Json encode(const Interior& interior) {
  return {{"environment", interior.environment}, {"folders", interior.folders}};
}

Interior decode_interior(const Json& json) {
  Interior interior;
  json.at("environment").get_to(interior.environment);
  json.at("folders").get_to(interior.folders);
  return interior;
}

Json encode(const Oci& oci) {
  const auto& origin = oci.origin;
  Json json{{"kind", origin.kind}, {"source", origin.source}, {"flags", origin.flags}, {"key", origin.key}};
  json.update(encode_root(oci.root));
  return json;
}

Oci decode_oci(const Json& json) {
  Oci oci{.root = decode_root(json)};
  json.at("kind").get_to(oci.origin.kind);
  json.at("source").get_to(oci.origin.source);
  json.at("flags").get_to(oci.origin.flags);
  json.at("key").get_to(oci.origin.key);
  return oci;
}

Json provenance(const Oci& oci) {
  auto json = encode(oci);
  for (const auto* field : {"flags", "key", "interior"}) json.erase(field);
  return json;
}

std::string root_folder(const std::string& cache, const std::string& key) {
  return concat(cache, "/roots/", key);
}

std::string root_file(const std::string& folder) { return folder + "/root.ext4"; }

Result<OciRoot> store_root(const std::string& folder, OciRoot root) {
  root.file = TRY(digest_of_file(root_file(folder)));
  auto json = encode_root(root);
  json["version"] = kRootVersion;
  TRY(write_file(root_facts(folder), to_json_text(json, 2) + '\n'));
  return root;
}

Result<OciRoot> load_root(const std::string& folder) {
  const auto json = TRY(parse_json(TRY(read_file(root_facts(folder)))));
  const auto stored = TRY(decoding("root.json", [&] { return json.at("version").get<int>(); }));
  if (stored != kRootVersion) return fail(folder, " is of version ", stored);
  auto root = TRY(decoding("root.json", [&] { return decode_root(json); }));
  if (root.file != TRY(digest_of_file(root_file(folder)))) return fail(folder, " does not match its digest");
  return root;
}

Layer root_layer(const std::string& folder) {
  // The guest does not read root.json. It is there so that the disk's digest covers the variables too.
  return {{tar::Kind::kFile, root_file(kGuestImageFolder), root_file(folder), 0600},
          {tar::Kind::kFile, root_facts(kGuestImageFolder), root_facts(folder), 0600}};
}

Result<Layer> over_the_root(Layer added) {
  for (auto& entry : added) {
    for (const auto* link : kUsualLinks) {
      if (!is_within(entry.path, link)) continue;
      return fail("cannot add ", entry.path, " to an OCI image, where ", link,
                  " is often a link; place it under /usr or /opt");
    }
    for (const auto* covered : kCovered) {
      if (!is_within(entry.path, covered)) continue;
      return fail("cannot add ", entry.path, ": a lane has its own ", covered,
                  "; place it under /usr or /opt");
    }
    entry.path.insert(0, concat(kGuestImageFolder, "/upper"));
  }
  return added;
}

}  // namespace lanekeep::image
