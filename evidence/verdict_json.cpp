#include <charconv>
#include <cstdio>

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"

namespace lanekeep::evidence {
namespace {

void put_path(Json& json, const std::string& key, const std::string& path) {
  json[key] = path;
  std::string_view rest = path;
  while (const auto length = utf8_length(rest)) rest.remove_prefix(length);
  if (!rest.empty()) json[key + "_hex"] = to_hex(path);
}

Json mode_json(std::uint32_t mode) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "%06o", mode);
  return mode == 0 ? Json() : Json(text.data());
}

Json changes_json(const std::vector<Change>& changes) {
  auto list = Json::array();
  for (const auto& change : changes) {
    auto& json = list.emplace_back();
    put_path(json, "path", change.path);
    json["kind"] = to_text(change.kind);
    if (change.kind == ChangeKind::kRenamed) put_path(json, "old_path", change.old_path);
    json["old_mode"] = mode_json(change.old_mode);
    json["new_mode"] = mode_json(change.new_mode);
    if (!change.flag.empty()) json["flag"] = change.flag;
  }
  return list;
}

std::string exact_path(const Json& change, const std::string& key) {
  if (!change.contains(key + "_hex")) return change.value(key, "");
  const auto hex = change.at(key + "_hex").get<std::string>();
  std::string path(hex.size() / 2, '\0');
  for (std::size_t i = 0; i < path.size(); ++i) {
    unsigned byte = 0;
    std::from_chars(hex.data() + 2 * i, hex.data() + 2 * i + 2, byte, 16);
    path[i] = static_cast<char>(byte);
  }
  return path;
}

std::uint32_t mode_in(const Json& mode) {
  return mode.is_null() ? 0 : static_cast<std::uint32_t>(std::stoul(mode.get<std::string>(), nullptr, 8));
}

ChangeKind kind_named(const std::string& name) {
  for (int kind = 0; kind <= static_cast<int>(ChangeKind::kTypeChanged); ++kind) {
    if (name == to_text(static_cast<ChangeKind>(kind))) return static_cast<ChangeKind>(kind);
  }
  throw std::invalid_argument("unknown kind of change " + name);
}

std::vector<Change> changes_in(const Json& list) {
  std::vector<Change> changes;
  for (const auto& json : list) {
    changes.push_back({exact_path(json, "path"), kind_named(json.at("kind").get<std::string>()),
                       exact_path(json, "old_path"), mode_in(json.at("old_mode")),
                       mode_in(json.at("new_mode")), json.value("flag", "")});
  }
  return changes;
}

}  // namespace

Result<Findings> decode_findings(const Json& json) {
  return decoding("manifest", [&] {
    return Findings{.changes = changes_in(json.at("changes")),
                    .ignored = changes_in(json.at("ignored")),
                    .unexamined = json.at("unexamined").get<Strings>()};
  });
}

Json encode(const Verdict& verdict, const Findings& findings) {
  Json json;
  json["version"] = 1;
  json["verdict"] = {{"code", static_cast<int>(verdict.code)},
                     {"summary", verdict.summary},
                     {"reasons", verdict.reasons},
                     {"notes", verdict.notes},
                     {"unowned", verdict.unowned}};
  json["changes"] = changes_json(findings.changes);
  json["ignored"] = changes_json(findings.ignored);
  json["unexamined"] = findings.unexamined;
  return json;
}

}  // namespace lanekeep::evidence
