#include "image/builder/store.hpp"

#include <algorithm>
#include <set>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "image/builder/digest.hpp"

namespace lanekeep::image {
namespace {

constexpr int kImageVersion = 1;
// Installs that share a cache each need a build with their own tools.
constexpr int kBuildsKept = 3;

std::string image_name_of(std::string_view folder_name) {
  return std::string(folder_name.substr(0, folder_name.rfind('-')));
}

std::string plain_build_command(const std::string& name) {
  return name == "default" ? "lane image build" : "lane image build --name " + name;
}

}  // namespace

Result<std::string> chosen_name(const std::string& given, const Environment& environment) {
  auto name = to_lower(given.empty() ? variable(environment, "LANEKEEP_IMAGE") : given);
  if (name.empty()) return "default";
  if (name.size() > 40 || name[0] == '.' || name[0] == '-' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos) {
    return fail("'", name, "' cannot name an image; use up to 40 letters, digits, dots and dashes");
  }
  return name;
}

Result<std::string> recipe_digest(const Install& install) {
  return digest_of(TRY(read_file(install.share("image/build-base.sh"))) +
                   TRY(read_file(install.share("image/configure-base.sh"))));
}

Result<std::string> tools_digest(const Install& install, const std::string& tools_folder,
                                 const Architecture& architecture) {
  const auto tools = TRY(tools_layer(TRY(guest_tools(install, architecture, tools_folder)), architecture));
  return digest_of(concat(version(), TRY(digest_of_layer(tools)),
                          TRY(digest_of_layer(machine_layer(install))),
                          TRY(digest_of_layer(engine_layer(install))), TRY(recipe_digest(install))));
}

bool is_current(const Image& image, const Install& install) {
  const auto digest = tools_digest(install, image.tools_folder, image.architecture);
  return digest && *digest == image.tools;
}

std::string build_command(const Image& image) {
  auto command = plain_build_command(image.name);
  if (!is_native(image.architecture)) command += concat(" --arch ", image.architecture.debian);
  if (!image.tools_folder.empty()) command += " --tools " + shell_quote(image.tools_folder);
  if (image.oci) command += ' ' + shell_join(image.oci->origin.flags);
  if (image.containers) command += " --containers";
  for (const auto& package : image.packages) command += " --package " + shell_quote(package);
  for (const auto& addition : image.added) command += " --add " + shell_quote(addition.first);
  return command;
}

Json provenance(const Image& image) {
  Json json{{"version", kImageVersion},     {"name", image.name},
            {"digest", image.digest},       {"architecture", image.architecture.debian},
            {"built", image.built},         {"lanekeep", image.lanekeep},
            {"tools", image.tools},         {"tools_folder", image.tools_folder},
            {"base", image.base},           {"packages", image.packages},
            {"added", image.added},         {"files", image.files},
            {"disk_size", image.disk_size}, {"containers", image.containers}};
  if (image.oci) json["oci"] = provenance(*image.oci);
  return json;
}

Result<> store_image(const Image& image, const std::string& folder) {
  auto json = provenance(image);
  if (image.oci) json["oci"] = encode(*image.oci);
  return write_file(folder + "/image.json", to_json_text(json, 2) + '\n');
}

Result<Image> load_image(const std::string& folder) {
  const auto json = TRY(parse_json(TRY(read_file(folder + "/image.json"))));
  const auto stored = TRY(decoding("image.json", [&] { return json.at("version").get<int>(); }));
  if (stored != kImageVersion) {
    return fail("it is of version ", stored, ", and this lane reads version ", kImageVersion);
  }
  const auto architecture =
      TRY(decoding("image.json", [&] { return json.at("architecture").get<std::string>(); }));
  Image image{.folder = folder, .architecture = TRY(architecture_named(architecture))};
  return decoding("image.json", [&] {
    json.at("name").get_to(image.name);
    json.at("digest").get_to(image.digest);
    json.at("files").get_to(image.files);
    json.at("built").get_to(image.built);
    json.at("lanekeep").get_to(image.lanekeep);
    json.at("tools").get_to(image.tools);
    json.at("tools_folder").get_to(image.tools_folder);
    json.at("base").get_to(image.base);
    json.at("packages").get_to(image.packages);
    json.at("added").get_to(image.added);
    json.at("disk_size").get_to(image.disk_size);
    image.containers = json.value("containers", false);
    if (json.contains("oci")) image.oci = decode_oci(json.at("oci"));
    return image;
  });
}

Result<Listing> list_images(const std::string& cache) {
  Listing listing;
  for (const auto& name : TRY(empty_if_absent(list_folder(cache + "/images")))) {
    if (auto image = load_image(concat(cache, "/images/", name))) {
      listing.images.push_back(std::move(*image));
    } else {
      listing.damaged.push_back(concat("cannot read the image ", name, ": ", image.error().message,
                                       "; remove it with: lane image rm ", image_name_of(name)));
    }
  }
  std::ranges::sort(listing.images, std::greater{}, &Image::built);
  return listing;
}

Result<Image> find_image(const std::string& cache, const std::string& name, const Install& install,
                         Needs needs) {
  const auto rebuild = [&](Image image) {
    image.containers = image.containers || (needs.containers && !image.oci);
    return build_command(image);
  };
  auto listing = TRY(list_images(cache));
  std::erase_if(listing.images, [&](const Image& image) { return image.name != name; });
  for (const auto& image : listing.images) {
    if (!is_current(image, install)) continue;
    if (image.containers || !needs.containers) return image;
    if (image.oci) {
      return fail("the VM image '", name, "' was made from an OCI image, and so has no container engine; ",
                  "use one from `lane image build --containers`");
    }
    return fail("the VM image '", name, "' has no container engine; run: ", rebuild(image));
  }
  if (!listing.images.empty()) {
    TRY(guest_tools(install, listing.images[0].architecture, listing.images[0].tools_folder));
    return fail("the VM image '", name,
                "' is stale: its tools do not match this lane; run: ", rebuild(listing.images[0]));
  }
  for (const auto& message : listing.damaged) {
    if (message.ends_with(" rm " + name)) return fail(message);
  }
  return fail("there is no VM image '", name, "'; run: ", rebuild({.name = name}));
}

Result<Digests> digests_in(const std::string& folder) {
  Digests digests;
  for (const auto* file : kImageFiles) digests[file] = TRY(digest_of_file(path_join(folder, file)));
  return digests;
}

std::string digest_of_files(const Digests& files) {
  std::string listing;
  for (const auto& [name, digest] : files) listing += concat(name, ' ', digest, '\n');
  return digest_of(listing);
}

Result<> verify(const Image& image, const std::string& folder) {
  const auto damaged = [&](std::string_view cause) {
    return fail("the VM image '", image.name, "' is damaged: ", cause, "; run: ", build_command(image));
  };
  const auto found = digests_in(folder);
  if (!found) return damaged(found.error().message);
  for (const auto& [file, digest] : *found) {
    const auto recorded = image.files.find(file);
    if (recorded == image.files.end() || recorded->second != digest) {
      return damaged(concat("its ", file, " does not match its digest"));
    }
  }
  if (digest_of_files(*found) != image.digest) return damaged("its files do not match its digest");
  return {};
}

Result<std::size_t> remove_images(const std::string& cache, const std::string& name) {
  std::size_t count = 0;
  for (const auto& folder : TRY(empty_if_absent(list_folder(cache + "/images")))) {
    if (image_name_of(folder) != name) continue;
    TRY(remove_tree(concat(cache, "/images/", folder)));
    ++count;
  }
  return count;
}

Result<> prune(const std::string& cache) {
  TRY(remove_tree(cache + "/drafts"));
  const auto listing = TRY(list_images(cache));
  std::map<std::string, int> builds;
  std::set<std::string> used;
  for (const auto& image : listing.images) {
    if (++builds[image.name] > kBuildsKept) {
      TRY(remove_tree(image.folder));
    } else {
      used.insert("/bases/" + image.base);
      if (image.oci) used.insert("/roots/" + image.oci->origin.key);
    }
  }
  // An image that this lane cannot read may be a newer lane's, and use any base.
  if (!listing.damaged.empty()) return {};
  for (const std::string kind : {"/bases/", "/roots/"}) {
    for (const auto& key : TRY(empty_if_absent(list_folder(cache + kind)))) {
      if (!used.contains(kind + key)) TRY(remove_tree(concat(cache, kind, key)));
    }
  }
  return {};
}

}  // namespace lanekeep::image
