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

}  // namespace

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
