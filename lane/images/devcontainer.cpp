#include "lane/images/devcontainer.hpp"

#include <algorithm>
#include <array>

#include "common/sys/path.hpp"
#include "lane/policy/document.hpp"

namespace lanekeep::images {
namespace {

using policy::Document;
using policy::Node;
using Kind = Node::Kind;

// Less than Linux allows one argument or variable. It also ends values that double by naming each other.
constexpr std::size_t kLongestValue = 64 << 10;
constexpr std::size_t kMostExpanded = 4 << 20;
constexpr std::size_t kMostIgnored = 100;

struct Unheeded {
  std::string_view keys;
  std::string_view why;  // Empty for what only an editor cares about, which is passed over in silence.
};

constexpr std::array kUnheeded{
    Unheeded{"initializeCommand", "it would run on the host"},
    Unheeded{"mounts workspaceMount", "a lane is shown no path of the host's"},
    Unheeded{"runArgs build.options", "a lane's boundary is not the repository's to set"},
    Unheeded{"privileged capAdd securityOpt", "a lane is given no privilege"},
    Unheeded{"forwardPorts appPort", "only `lane run --publish` opens a port on the host"},
    Unheeded{"secrets", "only a policy gives a lane a key"},
    Unheeded{"hostRequirements", "--cpus, --memory and --disk size a lane's VM"},
    Unheeded{"postStartCommand postAttachCommand entrypoint", "a lane starts only its own command"},
    Unheeded{"build.cacheFrom", "each build has a new VM"},
    Unheeded{
        "$schema name id customizations extensions settings init overrideCommand shutdownAction waitFor "
        "userEnvProbe updateRemoteUserUID portsAttributes otherPortsAttributes overrideFeatureInstallOrder",
        ""},
};

// In the order in which they run.
constexpr std::array kSetUpKeys{"onCreateCommand", "updateContentCommand", "postCreateCommand"};

constexpr std::string_view kHeededKeys =
    "image dockerFile context build build.dockerfile build.context build.target build.args workspaceFolder "
    "containerUser remoteUser containerEnv remoteEnv features onCreateCommand updateContentCommand "
    "postCreateCommand";

constexpr std::array kSystemPlaces{
    "/bin", "/dev",  "/etc", "/lane", "/lib",     "/lib64",   "/proc",
    "/run", "/sbin", "/sys", "/tmp",  "/usr/bin", "/usr/lib", "/var/lib/lanekeep",
    "/work"};

bool is_among(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

bool is_spelled_with(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(marks, {&c, 1});
  });
}

// The last of that key, as in JavaScript. A null counts as left out.
const Node* member_of(const Node& object, std::string_view key) {
  const auto found = std::find_if(object.children.rbegin(), object.children.rend(),
                                  [&](const Node& child) { return child.key == key; });
  return found == object.children.rend() || found->kind == Kind::kNull ? nullptr : &*found;
}

bool asks_for_nothing(const Node& node) {
  if (node.kind == Kind::kBoolean) return node.text == "false";
  return node.text.empty() && node.children.empty();
}

// One object of settings: the file, or an entry of the image's label.
struct Settings {
  const Document& document;
  const Node& node;

  [[nodiscard]] tl::unexpected<Error> fault(const Node& at, std::string_view message) const {
    return document.fault(at.offset, message);
  }
};

class DevContainerReader {
 public:
  DevContainerReader(std::string project, Environment environment) : project_(std::move(project)) {
    std::ranges::replace_if(
        project_,
        [](char c) {
          return !is_spelled_with({&c, 1}, "._-");
        },
        '_');
    if (project_.find_first_not_of('.') == std::string::npos) project_ = "project";
    read_.workspace = "/workspaces/" + project_;
    read_.environment = std::move(environment);
  }

  // The file comes last in `layers`, and so has the last word.
  Result<DevContainer> read(const std::vector<Settings>& layers) {
    const auto& file = layers.back();
    TRY(read_workspace(file));
    TRY(read_source(file));
    for (const auto* key : {"containerUser", "remoteUser"}) {
      for (const auto& layer : layers) TRY(read_user(layer, key));
    }
    for (const auto* key : {"containerEnv", "remoteEnv"}) {
      // A value that names a variable means what that was before any of these.
      auto environment = read_.environment;
      for (const auto& layer : layers) TRY(read_variables(layer, member_of(layer.node, key), environment));
      read_.environment = std::move(environment);
    }
    for (const auto* key : kSetUpKeys) {
      for (const auto& layer : layers) {
        if (const auto* command = member_of(layer.node, key)) TRY(read_command(layer, *command, key, true));
      }
    }
    for (const auto& layer : layers) name_the_rest(layer.node, "", &layer == &file);
    return std::move(read_);
  }

 private:
  void ignore(std::string_view what, std::string_view why) {
    auto line = concat(what.substr(0, 200), ": ", why);
    auto& ignored = read_.ignored;
    if (ignored.size() == kMostIgnored) line = "and more";
    if (ignored.size() <= kMostIgnored && std::ranges::count(ignored, line) == 0)
      ignored.push_back(std::move(line));
  }

  // What `${NAME}` stands for. Nothing for a name that is not the specification's, which a shell may know.
  std::optional<std::string> value_of(std::string_view name) {
    if (name == "localWorkspaceFolder" || name == "containerWorkspaceFolder") return read_.workspace;
    if (name == "localWorkspaceFolderBasename") return project_;
    if (name == "containerWorkspaceFolderBasename") return name_of(read_.workspace);
    if (name == "devcontainerId") return "lanekeep";
    const auto colon = name.find(':');
    if (colon == std::string_view::npos) return std::nullopt;
    const auto scope = name.substr(0, colon);
    const auto second = std::min(name.find(':', colon + 1), name.size());
    const auto key = name.substr(colon + 1, second - colon - 1);
    std::string fallback(name.substr(std::min(second + 1, name.size())));
    if (scope == "containerEnv") {
      const auto found = read_.environment.find(key);
      return found != read_.environment.end() ? found->second : fallback;
    }
    if (scope != "localEnv" && scope != "env") return std::nullopt;
    ignore(concat("${", scope, ':', key, '}'), "the host's variables are not read, so it counts as unset");
    return fallback;
  }

  Result<std::string> text_of(const Settings& in, const Node& node) {
    if (node.kind == Kind::kArray || node.kind == Kind::kObject || node.kind == Kind::kNull)
      return in.fault(node, "this must be text, between double quotes");
    std::string text;
    for (std::string_view rest = node.text; !rest.empty() && text.size() <= kLongestValue;) {
      const auto start = rest.find("${");
      const auto end = rest.find('}', start);
      if (end == std::string_view::npos) {
        text += rest;
        break;
      }
      text += rest.substr(0, start);
      text += value_of(rest.substr(start + 2, end - start - 2))
                  .value_or(std::string(rest.substr(start, end + 1 - start)));
      rest.remove_prefix(end + 1);
    }
    expanded_ += text.size();
    if (text.size() > kLongestValue || expanded_ > kMostExpanded)
      return in.fault(node, "this text is too long; move it into a script");
    return text;
  }

  Result<> read_text(const Settings& in, const Node& object, std::string_view key, std::string& to) {
    if (const auto* node = member_of(object, key)) to = TRY(text_of(in, *node));
    return {};
  }

  Result<> read_workspace(const Settings& file) {
    const auto* node = member_of(file.node, "workspaceFolder");
    if (node == nullptr) return {};
    const auto given = TRY(text_of(file, *node));
    const auto folder = '/' + join(split(given, '/'), "/");
    if (given.starts_with('/') && is_spelled_with(folder, "/._- ") && !contains(folder + '/', "/../") &&
        !contains(folder + '/', "/./") && !is_system_place(folder)) {
      read_.workspace = folder;
    } else {
      ignore("workspaceFolder", "the repository cannot lie there, so it is at " + read_.workspace);
    }
    return {};
  }

  Result<> read_source(const Settings& file) {
    if (const auto* compose = member_of(file.node, "dockerComposeFile")) {
      return file.fault(
          *compose,
          "a lane has one image, and this names a Compose project; build its service's image with "
          "--dockerfile or --from");
    }
    // The older spellings.
    TRY(read_text(file, file.node, "dockerFile", read_.dockerfile));
    TRY(read_text(file, file.node, "context", read_.context));
    if (const auto* build = member_of(file.node, "build")) {
      if (build->kind != Kind::kObject)
        return file.fault(*build, R"(write {"dockerfile": "Dockerfile"} here)");
      TRY(read_text(file, *build, "dockerfile", read_.dockerfile));
      TRY(read_text(file, *build, "context", read_.context));
      TRY(read_text(file, *build, "target", read_.target));
      TRY(read_variables(file, member_of(*build, "args"), read_.arguments));
    }
    if (!read_.dockerfile.empty()) return {};
    const auto* image = member_of(file.node, "image");
    if (image == nullptr)
      return file.fault(file.node, R"(this names no image; add "image" or "build.dockerfile")");
    read_.image = trim(TRY(text_of(file, *image)));
    if (is_image_name(read_.image)) return {};
    return file.fault(*image, "this is not the name of an image; write one such as debian:12");
  }

  Result<> read_user(const Settings& in, std::string_view key) {
    const auto* node = member_of(in.node, key);
    const auto user = node != nullptr ? TRY(text_of(in, *node)) : "";
    if (user.empty()) return {};
    if (!is_spelled_with(user, "._-:") || user.starts_with('-'))
      return in.fault(*node, "this is not the name or the number of a user");
    read_.user = user;
    return {};
  }

  Result<> read_variables(const Settings& in, const Node* object, Environment& to) {
    if (object == nullptr) return {};
    if (object->kind != Kind::kObject) return in.fault(*object, R"(write {"NAME": "value"} here)");
    for (const auto& child : object->children) {
      if (child.key.empty() || contains(child.key, "="))
        return in.document.fault(child.key_offset, "this is not the name of a variable");
      if (child.kind == Kind::kNull) {
        to.erase(child.key);
      } else {
        to[child.key] = TRY(text_of(in, child));
      }
    }
    return {};
  }

  // Text is for a shell, a list is a program and its arguments, and an object holds several of those.
  Result<> read_command(const Settings& in, const Node& node, const std::string& name, bool may_be_several) {
    if (node.kind == Kind::kObject && may_be_several) {
      for (const auto& child : node.children)
        TRY(read_command(in, child, concat(name, ' ', child.key.substr(0, 100)), false));
      return {};
    }
    if (asks_for_nothing(node)) return {};
    Strings argv;
    if (node.kind == Kind::kArray) {
      for (const auto& word : node.children) argv.push_back(TRY(text_of(in, word)));
    } else {
      argv = {"/bin/sh", "-c", TRY(text_of(in, node))};
    }
    read_.set_up.push_back({name, std::move(argv)});
    return {};
  }

  // Whatever is not known to be harmless is named, so a key that the specification gains later is too.
  void name_the_rest(const Node& object, std::string_view prefix, bool is_file) {
    for (const auto& child : object.children) {
      const auto key = concat(prefix, child.key);
      if (key == "build" && is_file) name_the_rest(child, "build.", is_file);
      for (std::size_t i = 0; key == "features" && is_file && i < child.children.size(); ++i) {
        const auto& feature = child.children[i];
        ignore("the feature " + (feature.key.empty() ? feature.text : feature.key),
               "features are not installed; install what it gives in a Dockerfile");
      }
      if ((is_among(kHeededKeys, key) && !contains(child.key, ".")) || asks_for_nothing(child)) continue;
      const auto* row =
          std::ranges::find_if(kUnheeded, [&](const Unheeded& some) { return is_among(some.keys, key); });
      const auto why = row != kUnheeded.end() ? row->why : "lanekeep does not know it";
      if (!why.empty()) ignore(concat(is_file ? "" : "the image's ", key), why);
    }
  }

  std::string project_;
  DevContainer read_;
  std::size_t expanded_ = 0;
};

}  // namespace

bool is_image_name(std::string_view text) {
  return !text.empty() && text.size() <= 512 && std::isalnum(static_cast<unsigned char>(text[0])) != 0 &&
         is_spelled_with(text, "._-/:@");
}

bool is_system_place(std::string_view path) {
  return std::ranges::any_of(
      kSystemPlaces, [&](const char* place) { return is_within(path, place) || is_within(place, path); });
}

Result<DevContainer> parse_devcontainer(std::string_view bytes, const std::string& file_name,
                                        const std::string& project, const BuiltImage& built) {
  const auto file = TRY(Document::parse(bytes, file_name, "settings; name an image in it"));
  if (file.root().kind != Kind::kObject) return file.fault(file.root().offset, "this must be one {…} object");

  const auto label = TRY(Document::parse(trim(built.metadata).empty() ? "[]" : built.metadata,
                                         "the image's label devcontainer.metadata", "settings"));
  std::vector<Settings> layers;
  if (label.root().kind == Kind::kObject) layers.push_back({label, label.root()});
  for (const auto& entry : label.root().children) {
    if (label.root().kind == Kind::kArray && entry.kind == Kind::kObject) layers.push_back({label, entry});
  }
  layers.push_back({file, file.root()});
  return DevContainerReader(project, built.environment).read(layers);
}

}  // namespace lanekeep::images
