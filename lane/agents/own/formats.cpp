#include "lane/agents/own/formats.hpp"

#include <toml++/toml.h>

#include <sstream>

#include "lane/policy/document.hpp"

namespace lanekeep::agents {
namespace {

Json json_of(const policy::Node& node) {
  using Kind = policy::Node::Kind;
  if (node.kind == Kind::kString) return node.text;
  if (node.kind != Kind::kArray && node.kind != Kind::kObject) return parse_json(node.text).value_or(Json());
  auto json = node.kind == Kind::kArray ? Json::array() : Json::object();
  for (const auto& child : node.children)
    (json.is_array() ? json.emplace_back() : json[child.key]) = json_of(child);
  return json;
}

// TOML spells strings, numbers and booleans as JSON does.
std::string toml_value(const Json& value) {
  if (!value.is_structured()) return to_json_text(value);
  Strings items;
  for (const auto& item : value.items())
    items.push_back(
        concat(value.is_object() ? to_json_text(item.key()) + " = " : "", toml_value(item.value())));
  return value.is_object() ? concat('{', join(items, ", "), '}') : concat('[', join(items, ", "), ']');
}

// With a header for each table, so that the agent can add to it.
std::string toml_table(const Json& table, const std::string& path) {
  std::string values = path.empty() ? "" : concat('[', path, "]\n"), tables;
  for (const auto& [key, value] : table.get_ref<const Json::object_t&>()) {
    if (value.is_object()) {
      tables += toml_table(value, concat(path, path.empty() ? "" : ".", to_json_text(key)));
    } else if (!value.is_null()) {
      values += concat(to_json_text(key), " = ", toml_value(value), '\n');
    }
  }
  return values + tables;
}

}  // namespace

Result<Json> parse_settings(std::string_view text, const std::string& name) {
  if (trim(without_bom(text)).empty()) return Json::object();
  if (name.ends_with(".toml")) {
    return parse_json(TRY(decoding(name, [&] {
      std::ostringstream json;
      json << toml::json_formatter(toml::parse(text));
      return json.str();
    })));
  }
  // Claude Code's state can run to megabytes, and has no comments.
  if (auto plain = parse_json(without_bom(text))) return plain;
  return json_of(TRY(policy::Document::parse(text, name)).root());
}

std::string format_settings(const Json& settings, const std::string& name) {
  return name.ends_with(".toml") ? toml_table(settings, "") : to_json_text(settings, 2) + '\n';
}

}  // namespace lanekeep::agents
