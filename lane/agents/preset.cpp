#include "lane/agents/preset.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "lane/policy/document.hpp"

namespace lanekeep::agents {
namespace {

using policy::Node;

const Node* member_of(const Node& object, std::string_view name) {
  const auto found =
      std::ranges::find(object.children, name, [](const Node& node) { return to_lower(trim(node.key)); });
  return found == object.children.end() ? nullptr : &*found;
}

class PresetReader {
 public:
  explicit PresetReader(const policy::Document& document) : document_(document) {}

  [[nodiscard]] Result<Preset> read() const {
    const auto& root = document_.root();
    if (const auto* version = member_of(root, "version");
        version != nullptr && version->text != concat(kPresetVersion)) {
      return document_.fault(version->offset,
                             concat("this lanekeep reads presets of version ", kPresetVersion, ", not ",
                                    version->text, "; upgrade it"));
    }
    Preset preset;
    std::string version;
    TRY(object(root, {{"version", text(version)},
                      {"agent", text(preset.agent)},
                      {"keys", each([&](const Node& node) { return key(node, preset.keys.emplace_back()); })},
                      {"env", variables(preset.variables)},
                      {"first_run", files(preset.first_run)},
                      {"every_run", files(preset.every_run)},
                      {"without_web_tools", files(preset.without_web_tools)},
                      {"folder", path(preset.folder)},
                      {"moved_by", variables(preset.moved_by)},
                      {"instructions", paths(preset.instructions)},
                      {"bring", paths(preset.bring)}}));
    if (preset.agent.empty() || preset.folder.empty()) {
      return document_.fault(
          root.offset,
          R"(a preset needs "agent", the program's name, and "folder", its settings below HOME)");
    }
    return preset;
  }

 private:
  using Read = std::function<Result<>(const Node&)>;

  [[nodiscard]] Result<> key(const Node& node, broker::Secret& to) const {
    TRY(object(node, {{"name", text(to.name)},
                      {"from", text(to.from)},
                      {"upstream", text(to.upstream)},
                      {"url_env", text(to.url_env)}}));
    if (to.from.empty()) to.from = "env:" + to.name;
    if (to.upstream.empty()) return document_.fault(node.offset, R"(a key needs an "upstream")");
    if (const auto valid = broker::validate(to); !valid)
      return document_.fault(node.offset, valid.error().message);
    return {};
  }

  Read text(std::string& to) const {
    return [this, &to](const Node& node) -> Result<> {
      if (node.kind == Node::Kind::kArray || node.kind == Node::Kind::kObject) {
        return document_.fault(node.offset, "expected text in double quotes");
      }
      to = node.text;
      return {};
    };
  }

  [[nodiscard]] Result<> check_path(const std::string& path, std::size_t offset) const {
    const bool stays = !path.empty() && !path.starts_with('/') && !path.starts_with('~') &&
                       std::ranges::count(split(path, '/'), "..") == 0;
    if (stays) return {};
    return document_.fault(offset, "expected a relative path with no ~ or ..");
  }

  Read path(std::string& to) const {
    return [this, &to](const Node& node) -> Result<> {
      TRY(text(to)(node));
      return check_path(to, node.offset);
    };
  }

  Read paths(Strings& to) const {
    return each([this, &to](const Node& node) { return path(to.emplace_back())(node); });
  }

  Read variables(Environment& to) const {
    return members([this, &to](const Node& member) -> Result<> {
      if (member.key.empty() || contains(member.key, "=")) {
        return document_.fault(member.key_offset, "this is not the name of a variable");
      }
      return text(to[member.key])(member);
    });
  }

  // A file is a list of lines.
  Read files(Files& to) const {
    return members([this, &to](const Node& member) -> Result<> {
      TRY(check_path(member.key, member.key_offset));
      Strings lines;
      TRY(each([&](const Node& line) { return text(lines.emplace_back())(line); })(member));
      to[member.key] = join(lines, "\n") + '\n';
      return {};
    });
  }

  static Read each(const Read& read_item) {
    return [read_item](const Node& node) -> Result<> {
      if (node.kind != Node::Kind::kArray) return read_item(node);
      for (const auto& item : node.children) TRY(read_item(item));
      return {};
    };
  }

  [[nodiscard]] Read members(const Read& read_member) const {
    return [this, read_member](const Node& node) -> Result<> {
      if (node.kind != Node::Kind::kObject) return document_.fault(node.offset, "expected { }");
      std::set<std::string> seen;
      for (const auto& member : node.children) {
        if (!seen.insert(member.key).second)
          return document_.fault(member.key_offset, "this is given twice; keep one");
        if (member.kind != Node::Kind::kNull) TRY(read_member(member));
      }
      return {};
    };
  }

  [[nodiscard]] Result<> object(const Node& node, const std::map<std::string, Read>& keys) const {
    return members([&](const Node& member) -> Result<> {
      if (const auto key = keys.find(to_lower(trim(member.key))); key != keys.end())
        return key->second(member);
      Strings names;
      for (const auto& [name, read] : keys) names.push_back(name);
      const auto meant = nearest(member.key, names);
      return document_.fault(member.key_offset, concat("unknown key \"", member.key.substr(0, 80), "\"; ",
                                                       meant ? concat("did you mean \"", *meant, "\"?")
                                                             : "use one of: " + join(names, ", ")));
    })(node);
  }

  const policy::Document& document_;
};

}  // namespace

Result<Preset> parse_preset(std::string_view bytes, const std::string& file_name) {
  const auto document = TRY(policy::Document::parse(bytes, file_name));
  return PresetReader(document).read();
}

bool is_preset(std::string_view bytes) {
  const auto document = policy::Document::parse(bytes, "");
  return document && member_of(document->root(), "agent") != nullptr &&
         member_of(document->root(), "folder") != nullptr;
}

Strings grants(const Preset& preset) {
  Strings lines;
  for (const auto& key : preset.keys) {
    lines.push_back(
        concat("use the key ", key.name, " from ", key.from, " at ", key.upstream, ", or at $", key.url_env));
  }
  lines.push_back("set up its HOME and variables for " + preset.agent);
  Strings folders{"~/" + preset.folder};
  for (const auto& [name, below] : preset.moved_by) folders.push_back(concat('$', name, '/', below));
  for (const auto* names : {&preset.instructions, &preset.bring}) {
    for (const auto& name : *names)
      lines.push_back(concat("read the Markdown at ", name, " in ", join(folders, " or ")));
  }
  return lines;
}

}  // namespace lanekeep::agents
