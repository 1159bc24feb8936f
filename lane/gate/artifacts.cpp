#include "lane/gate/artifacts.hpp"

#include <algorithm>
#include <set>

#include "common/secrets/file_names.hpp"
#include "common/secrets/scanner.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "envscrub/redactor.hpp"
#include "envscrub/scrub.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::gate {
namespace {

bool looks_binary(std::string_view bytes) {
  return bytes.substr(0, 8000).find('\0') != std::string_view::npos;
}

std::string at_line(std::string_view text, std::size_t offset, std::string_view what) {
  return concat(':', 1 + std::ranges::count(text.substr(0, offset), '\n'), " holds ", what);
}

// `text` with every line emptied that `old` has too.
std::string new_lines(std::string_view text, std::string_view old) {
  const auto listed = split(old, '\n');
  const std::set<std::string_view> known(listed.begin(), listed.end());
  std::string kept;
  for (std::size_t begin = 0; begin < text.size();) {
    const auto line = text.substr(begin, text.find('\n', begin) - begin);
    kept += concat(known.contains(line) ? "" : line, '\n');
    begin += line.size() + 1;
  }
  return kept;
}

std::string new_secret_in(const std::string& text, const std::string& old, envscrub::Redactor& redactor) {
  std::vector<secrets::Span> spans;
  secrets::ShapeScanner().scan({text}, spans);
  for (const auto& [begin, end, name] : spans) {
    if (!contains(old, std::string_view(text).substr(begin, end - begin))) return at_line(text, begin, name);
  }
  const auto added = new_lines(text, old);
  const auto masked = redactor.redact(added);
  if (masked == added) return {};
  return at_line(added, std::ranges::mismatch(added, masked).in1 - added.begin(),
                 "a secret from your environment, or one that the policy redacts");
}

// What is wrong with the file, to follow its path; empty if nothing is.
Result<std::string> fault_of(const Git& git, const transfer::Tree& files, const std::string& path,
                             const Inspection& inspection, envscrub::Redactor& redactor) {
  const auto status = TRY(files.examine(path));
  if (!status || S_ISDIR(status->st_mode)) return std::string();
  if (const auto what = secrets::kind_of_secret_file(path)) return concat(" is ", *what);
  const auto bytes = TRY(S_ISLNK(status->st_mode) ? files.link_target(path)
                                                  : read_file(files.full(path), std::size_t{1} << 30));
  // Under LFS, git itself holds only a pointer.
  if (bytes.size() > kLargestBinary && looks_binary(bytes) &&
      parse_number(TRY(git.line({"cat-file", "-s", concat(inspection.tree, ':', path)}))) > kLargestBinary) {
    return concat(" is a binary of ", format_size(bytes.size()), ", over the limit of ",
                  format_size(kLargestBinary));
  }
  if (redactor.redact(bytes) == bytes) return std::string();
  const auto old = inspection.parent.empty()
                       ? ""
                       : git.output({"cat-file", "blob", concat(inspection.parent, ':', path)}).value_or("");
  return new_secret_in(bytes, old, redactor);
}

}  // namespace

Observation check_artifacts(const Git& git, const Content& content, const Inspection& inspection) {
  envscrub::RedactionRules rules{.patterns = inspection.patterns};
  for (const auto& [name, value] : current_environment()) {
    if (envscrub::rule_on(name, value, {}).secret) rules.values.push_back(value);
  }
  auto redactor = TRY(envscrub::Redactor::make(rules));
  const auto files = TRY(transfer::Tree::open(content.after));
  Strings faults, excused;
  for (const auto& path : content.paths) {
    const auto fault = TRY(fault_of(git, files, path, inspection, redactor));
    if (!fault.empty())
      (std::ranges::count(inspection.allowed, path) > 0 ? excused : faults).push_back(path + fault);
  }
  if (!faults.empty())
    return fail(transfer::some_of(faults), "; take it out, or if it is harmless add --allow-file PATH");
  return excused.empty() ? "" : "allowed by name: " + join(excused, ", ");
}

}  // namespace lanekeep::gate
