#include "lane/proof/statement.hpp"

#include <algorithm>

#include "common/host/digest.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::proof {
namespace {

constexpr std::string_view kStatementType = "https://in-toto.io/Statement/v1";
constexpr std::string_view kLeftOut = "[path]";
constexpr std::string_view kPathEnds = " \t\n'\"`;,()<>|&";

Strings headers_called(std::string_view name, std::string_view object) {
  Strings values;
  for (const auto& line : split(object.substr(0, object.find("\n\n")), '\n')) {
    if (line.starts_with(concat(name, ' '))) values.push_back(line.substr(name.size() + 1));
  }
  return values;
}

Statement decode_statement(const Json& json) {
  const auto& subject = json.at("subject");
  const auto& predicate = json.at("predicate");
  Statement statement;
  subject.at(0).at("digest").at("gitCommit").get_to(statement.subject.commit);
  subject.at(0).at("digest").at("sha256").get_to(statement.subject.sha256);
  subject.at(1).at("digest").at("gitTree").get_to(statement.subject.tree);
  predicate.at("lane").get_to(statement.lane);
  predicate.at("lanekeep").get_to(statement.release);
  predicate.at("machine").get_to(statement.machine);
  predicate.at("policy").at("sha256").get_to(statement.policy_digest);
  predicate.at("policy").at("own").get_to(statement.own);
  predicate.at("policy").at("tests").get_to(statement.tests);
  predicate.at("policy").at("test_files").get_to(statement.test_files);
  predicate.at("contract").get_to(statement.contract);
  predicate.at("reached").get_to(statement.reached);
  predicate.at("verdict").at("code").get_to(statement.verdict);
  predicate.at("verdict").at("summary").get_to(statement.summary);
  predicate.at("patch").at("sha256").get_to(statement.patch_digest);
  predicate.at("gate").at("tested_commit").get_to(statement.tested_commit);
  for (const auto& row : predicate.at("gate").at("checks")) {
    statement.gate.push_back({row.at("id").get<std::string>(), row.at("status").get<std::string>(),
                              row.at("ran").get<bool>(), row.at("warning").get<bool>(),
                              row.at("detail").get<std::string>()});
  }
  predicate.at("audit").at("head").get_to(statement.audit_head);
  predicate.at("audit").at("length").get_to(statement.audit_length);
  return statement;
}

// Whether the slash at `at` starts a path, and is not within a relative one, a glob or a URL.
bool starts_a_path(std::string_view text, std::size_t at) {
  const auto word_start = text.find_last_of(kPathEnds, at) + 1;
  const auto before = text.substr(word_start, at - word_start);
  if (at + 1 == text.size() || contains(kPathEnds, text.substr(at + 1, 1))) return false;
  if (before.empty() || before.ends_with("file:")) return true;
  if (before.back() == ':') return text[at + 1] != '/';
  const bool follows_a_flag = before.size() == 2 && before[0] == '-';  // -I/usr/include
  return follows_a_flag || contains("=@[{~", before.substr(before.size() - 1)) || before.starts_with('~');
}

}  // namespace

Subject subject_of(const std::string& commit, std::string_view object) {
  const auto trees = headers_called("tree", object);
  return {commit, sha256_of(object), trees.empty() ? "" : trees.front()};
}

Strings parents_in(std::string_view object) { return headers_called("parent", object); }

std::string to_payload(const Statement& statement) {
  auto rows = Json::array();
  for (const auto& [id, status, ran, warns, detail] : statement.gate)
    rows.push_back({{"id", id}, {"status", status}, {"ran", ran}, {"warning", warns}, {"detail", detail}});
  const auto& [commit, sha256, tree] = statement.subject;
  const Json subject{{{"name", "commit"}, {"digest", {{"gitCommit", commit}, {"sha256", sha256}}}},
                     {{"name", "tree"}, {"digest", {{"gitTree", tree}}}}};
  const Json predicate{{"lane", statement.lane},
                       {"lanekeep", statement.release},
                       {"machine", statement.machine},
                       {"policy",
                        {{"sha256", statement.policy_digest},
                         {"own", statement.own},
                         {"tests", statement.tests},
                         {"test_files", statement.test_files}}},
                       {"contract", statement.contract},
                       {"reached", statement.reached},
                       {"verdict", {{"code", statement.verdict}, {"summary", statement.summary}}},
                       {"patch", {{"sha256", statement.patch_digest}}},
                       {"gate", {{"tested_commit", statement.tested_commit}, {"checks", rows}}},
                       {"audit", {{"head", statement.audit_head}, {"length", statement.audit_length}}}};
  return to_json_text({{"_type", kStatementType},
                       {"subject", subject},
                       {"predicateType", kPredicateType},
                       {"predicate", predicate}});
}

Result<Statement> parse_statement(std::string_view payload) {
  const auto json = TRY(parse_json(payload));
  const auto type = TRY(decoding("statement", [&] {
    return json.at("_type").get_ref<const std::string&>() == kStatementType ? json.value("predicateType", "")
                                                                            : "";
  }));
  if (type == kPredicateType) return decoding("statement", [&] { return decode_statement(json); });
  if (type.starts_with(kPredicateType.substr(0, kPredicateType.rfind('v') + 1)))
    return fail("its proof was written by a newer lanekeep; upgrade to check it");
  return fail("what was signed is not a statement of lanekeep's");
}

Result<> check_requirement(const Statement& statement, const std::string& name) {
  if (const auto found = statement.contract.find(name); found != statement.contract.end()) {
    if (found->second == "enforced") return {};
    return fail(name, " is required, but that protection was ", found->second);
  }
  const auto row = std::ranges::find(statement.gate, name, &Row::id);
  if (row == statement.gate.end()) {
    Strings names;
    for (const auto& [protection, status] : statement.contract) names.push_back(protection);
    for (const auto& check : statement.gate) names.push_back(check.id);
    return fail(name, " is required, but its proof tells only of ", join(names, ", "));
  }
  if (row->status == "pass" && row->ran && !row->warns) return {};
  return fail(name, " is required, but that check ",
              !row->ran               ? "did not run"
              : row->status == "pass" ? "has a warning"
                                      : "was " + row->status,
              " (", row->detail, ')');
}

std::string without_local_paths(std::string text, const Strings& folders) {
  const auto leave_out = [&](std::size_t start, std::size_t known) {
    const auto end = std::min(text.find_first_of(kPathEnds, start + known), text.size());
    text.replace(start, end - start, kLeftOut);
  };
  auto longest_first = folders;
  std::ranges::sort(longest_first, std::greater{});
  for (const auto& folder : longest_first) {
    if (folder.size() < 2 || !folder.starts_with('/')) continue;
    for (auto at = text.find(folder); at != std::string::npos; at = text.find(folder, at))
      leave_out(at, folder.size());
  }
  for (auto at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    if (starts_a_path(text, at)) leave_out(at, 1);
  }
  return text;
}

}  // namespace lanekeep::proof
