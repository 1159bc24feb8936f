// lane image
#include <fcntl.h>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/host/table.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/json.hpp"
#include "image/builder/build.hpp"
#include "image/builder/digest.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/images/builder.hpp"

namespace lanekeep::cli {
namespace {

Result<image::Architecture> architecture_in(const Arguments& arguments) {
  return image::architecture_named(arguments.get("--arch", std::string(image::kHostArchitecture.debian)));
}

Json image_json(const image::Image& found, const Install& install) {
  auto json = image::provenance(found);
  json["folder"] = found.folder;
  json["current"] = image::is_current(found, install);
  return json;
}

struct FlagForSource {
  const char* flag;
  std::string_view sources;
};

constexpr std::array kFlagsForSources{
    FlagForSource{"--config", "--devcontainer"},
    FlagForSource{"--no-setup", "--devcontainer"},
    FlagForSource{"--context", "--dockerfile"},
    FlagForSource{"--target", "--dockerfile or --devcontainer"},
    FlagForSource{"--build-arg", "--dockerfile or --devcontainer"},
    FlagForSource{"--pull", "--dockerfile or --devcontainer"},
    FlagForSource{"--allow-net", "--dockerfile or --devcontainer"},
    FlagForSource{"--purpose", "--dockerfile or --devcontainer"},
    FlagForSource{"--no-cache", "--from, --dockerfile or --devcontainer"},
};

// Nothing for an image of Debian alone.
Result<std::optional<images::Asked>> oci_image_in(const Arguments& arguments) {
  std::string source;
  for (const auto* flag : {"--from", "--dockerfile", "--devcontainer"}) {
    if (!arguments.has(flag)) continue;
    if (!source.empty()) return fail("an image has one source; drop ", source, " or ", flag);
    source = flag;
  }
  for (const auto& [flag, sources] : kFlagsForSources) {
    if (arguments.has(flag) && (source.empty() || !contains(sources, source)))
      return fail(flag, " is for a build with ", sources);
  }
  if (source.empty()) return std::nullopt;
  if (source != "--devcontainer" && arguments.get(source).empty())
    return fail(source, " is empty; give it a value");
  images::Asked asked{.from = arguments.get("--from"),
                      .dockerfile = arguments.get("--dockerfile"),
                      .devcontainer = arguments.has("--devcontainer"),
                      .config = arguments.get("--config"),
                      .context = arguments.get("--context"),
                      .target = arguments.get("--target"),
                      .arguments = arguments.all("--build-arg"),
                      .pulls = arguments.all("--pull"),
                      .set_up = !arguments.has("--no-setup"),
                      .architecture = TRY(architecture_in(arguments))};
  TRY(add_network(arguments, asked.network));
  return asked;
}

Result<int> build_image(const Arguments& arguments) {
  const auto environment = current_environment();
  const auto install = TRY(this_install());
  const image::BuildRequest request{
      .name = TRY(image::chosen_name(arguments.get("--name"), environment)),
      .architecture = TRY(architecture_in(arguments)),
      .tools_folder = arguments.get("--tools"),
      .packages = arguments.all("--package"),
      .additions = arguments.all("--add"),
      .lock_file = arguments.has("--lock") ? TRY(resolve_path(arguments.get("--lock"))) : "",
      .containers = arguments.has("--containers"),
      .locked = arguments.has("--locked"),
      .refresh = arguments.has("--refresh")};
  const auto oci = TRY(oci_image_in(arguments));
  const auto cache = TRY(cache_folder(environment));
  TRY(interruption::watch());
  const auto built = oci ? images::build(*oci, arguments.has("--no-cache"), request, install, cache)
                         : image::build(request, install, cache);
  // Ctrl-C reaches the programs that the build runs too, and their failure is not the cause.
  if (!built) TRY(interruption::check());
  if (!built) return tl::unexpected(built.error());
  if (arguments.has("--json")) {
    auto json = image_json(built->image, install);
    json["cached"] = built->cached;
    json["lock_file"] = built->lock_file;
    print(to_json_text(json, 2) + '\n');
  }
  const auto& made = built->image;
  console::say(concat("the image '", request.name, built->cached ? "' is up to date (" : "' is ready (",
                      image::short_digest(made.digest), "); ",
                      made.oci ? "it holds the OCI image " + made.oci->root.digest
                               : "its packages are locked in " + built->lock_file),
               Tone::kGood);
  return 0;
}

Result<int> list_built_images(const Arguments& arguments) {
  const auto install = TRY(this_install());
  const auto listing = TRY(image::list_images(TRY(cache_folder(current_environment()))));
  auto json = Json::array();
  std::vector<Strings> rows{{"NAME", "DIGEST", "ARCH", "BUILT", "TOOLS", "ADDED"}};
  for (const auto& found : listing.images) {
    json.push_back(image_json(found, install));
    auto added = found.packages;
    if (found.containers) added.insert(added.begin(), "(containers)");
    if (found.oci) added.push_back(concat('(', printable(found.oci->origin.source), ')'));
    for (const auto& addition : found.added) added.push_back(name_of(addition.first));
    rows.push_back({found.name, image::short_digest(found.digest), std::string(found.architecture.debian),
                    found.built, json.back()["current"] ? "current" : "stale", join(added, " ")});
  }
  if (arguments.has("--json")) {
    print(to_json_text(json, 2) + '\n');
  } else if (listing.images.empty()) {
    console::say("there is no image yet; run: lane image build");
  } else {
    print(format_table(rows));
  }
  for (const auto& message : listing.damaged) console::say(message, Tone::kBad);
  return listing.damaged.empty() ? 0 : kOwnFailure;
}

Result<int> verify_image(const Arguments& arguments) {
  const auto environment = current_environment();
  const auto name = TRY(image::chosen_name(arguments.get("NAME"), environment));
  const auto found = image::find_image(TRY(cache_folder(environment)), name, TRY(this_install()));
  const auto verified =
      found.and_then([](const image::Image& one) { return image::verify(one, one.folder); });
  if (arguments.has("--json")) {
    Json json{{"name", name}, {"verified", verified.has_value()}};
    if (found) json["digest"] = found->digest;
    if (!verified) json["error"] = verified.error().message;
    print(to_json_text(json, 2) + '\n');
  }
  if (!verified) return tl::unexpected(verified.error());
  console::say(concat("the image '", name, "' matches ", found->digest, ", and its tools match this lane"),
               Tone::kGood);
  return 0;
}

Result<int> remove_image(const Arguments& arguments) {
  const auto environment = current_environment();
  const auto name = TRY(image::chosen_name(arguments.get("NAME"), environment));
  const auto count = TRY(image::remove(name, TRY(cache_folder(environment))));
  if (count == 0) return fail("there is no image '", name, "'; see `lane image list`");
  if (arguments.has("--json")) print(to_json_text({{"name", name}, {"removed", count}}, 2) + '\n');
  console::say(concat("removed the image '", name, "'"));
  return 0;
}

Result<> write_layer_file(const image::Layer& layer, const std::string& path) {
  const auto drafts = TRY(TempFolder::make(path + ".draft-"));
  auto draft = drafts.path() + "/layer.tar";
  TRY(image::write_layer(layer, TRY(open_file(draft, O_WRONLY | O_CREAT, 0666)).get()));
  if (to_lower(path).ends_with("gz")) {
    TRY(output_of({.argv = {"gzip", "--no-name", "--", draft}}));
    draft += ".gz";
  }
  if (::rename(draft.c_str(), path.c_str()) != 0) return fail_errno("cannot write ", path);
  return {};
}

Result<int> write_tools_layer(const Arguments& arguments) {
  const auto architecture = TRY(architecture_in(arguments));
  const auto tools = TRY(image::guest_tools(TRY(this_install()), architecture, arguments.get("--tools")));
  const auto layer = TRY(image::tools_layer(tools, architecture));
  const auto path = arguments.get("--output", arguments.get("FILE", "-"));
  if (path == "-" || path == "/dev/stdout") {
    if (::isatty(STDOUT_FILENO) == 1 || arguments.has("--json")) {
      return fail("the layer is a tar archive, so name a file for it: lane image layer lanekeep.tar");
    }
    const auto written = image::write_layer(layer, STDOUT_FILENO);
    if (!written && written.error().code != EPIPE) return tl::unexpected(written.error());
    return 0;
  }
  TRY(write_layer_file(layer, path));
  const auto digest = TRY(image::digest_of_file(path));
  if (arguments.has("--json")) print(to_json_text({{"file", path}, {"digest", digest}}, 2) + '\n');
  console::say(concat("wrote ", path, " (", digest, ')'));
  return 0;
}

}  // namespace

std::vector<Command> image_commands() {
  const Option json{"--json", "", "Report as JSON"};
  const Option arch{"--arch", "ARCH", "The guest's architecture: amd64 or arm64 (default: this machine's)"};
  const Option tools{"--tools", "FOLDER", "Take the guest tools from this build of lanekeep, made for ARCH"};
  return {
      {.name = "image build",
       .summary = "Build the image that VMs boot from",
       .example = "lane image build --package g++ --package cmake --add ~/bin/my-agent",
       .options = {{"--from", "REFERENCE", "Start from this OCI image, and not from Debian"},
                   {"--dockerfile", "FILE", "Start from what this Dockerfile builds, in a VM"},
                   {"--devcontainer", "", "Start from this repository's dev container, built in a VM"},
                   {"--config", "FILE", "The devcontainer.json, if it is not in its usual place"},
                   {"--no-setup", "", "Do not run the dev container's set-up commands"},
                   {"--context", "FOLDER", "The files that --dockerfile is given (default: this folder)"},
                   {"--target", "STAGE", "Build the Dockerfile up to this stage"},
                   {"--build-arg", "NAME=VALUE", "Set an ARG of the Dockerfile", Count::kMany},
                   {"--pull", "[NAME=]REFERENCE", "Pull a base image for the build, with your own log-in",
                    Count::kMany},
                   {"--allow-net", "HOST[:PORT]",
                    "Let the build reach this destination (port 443 unless given)", Count::kMany},
                   {"--purpose", "TEXT", "Why: one for each --allow-net, or one for all", Count::kMany},
                   {"--no-cache", "", "Build the OCI image again, though nothing has changed"},
                   {"--package", "NAME", "Install this Debian package", Count::kMany},
                   {"--add", "FILE", "Add a program, a folder or a .deb; FILE:/PATH says where",
                    Count::kMany},
                   {"--containers", "", "Add Docker and Compose, for `lane run --vm --containers`"},
                   {"--name", "NAME", "The image's name (default: $LANEKEEP_IMAGE, else default)"},
                   {"--lock", "FILE", "Keep the lock file here, and not in the cache"},
                   {"--locked", "", "Fail unless every package is as the lock file says"},
                   {"--refresh", "", "Fetch the packages again, though they are cached"},
                   arch,
                   tools,
                   json},
       .run = build_image},
      {.name = "image list",
       .summary = "List the built images",
       .example = "lane image list",
       .options = {json},
       .run = list_built_images},
      {.name = "image verify",
       .summary = "Check an image against its digest and against this lane's tools",
       .example = "lane image verify",
       .options = {{"NAME", "", "The image (default: $LANEKEEP_IMAGE, else default)"}, json},
       .run = verify_image},
      {.name = "image rm",
       .summary = "Remove an image",
       .example = "lane image rm default",
       .options = {{"NAME", "", "The image", Count::kRequired}, json},
       .run = remove_image},
      {.name = "image layer",
       .summary = "Write the guest tools as a tarball, for an image of your own",
       .example = "lane image layer lanekeep.tar",
       .options = {{"FILE", "", "Where to write it, compressed if it ends in gz (default: stdout)"},
                   {"--output", "FILE", "The same as FILE"},
                   arch,
                   tools,
                   json},
       .run = write_tools_layer},
  };
}

}  // namespace lanekeep::cli
