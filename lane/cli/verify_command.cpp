#include "lane/cli/verify_command.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/proof/verify.hpp"

namespace lanekeep::cli {
namespace {

constexpr int kNotCovered = 1;

Result<Strings> requirements_in(const Arguments& arguments) {
  Strings required;
  for (const auto& list : arguments.all("--require")) {
    const auto before = required.size();
    for (const auto& name : split(list, ',')) {
      if (!trim(name).empty()) required.push_back(to_lower(trim(name)));
    }
    // As from a variable that is not set, which must not pass for "nothing".
    if (required.size() == before) return fail("--require names nothing; give a list such as network,tests");
  }
  return required;
}

Strings warnings_in(const proof::Finding& finding) {
  Strings warnings;
  if (!finding.statement) return warnings;
  for (const auto& row : finding.statement->gate) {
    if (row.warns) warnings.push_back(concat(row.id, ": ", row.detail));
  }
  return warnings;
}

Result<Json> finding_as_json(const proof::Finding& finding) {
  Json json{{"commit", finding.commit}, {"covered", finding.fault.empty()}, {"reason", finding.fault},
            {"key", nullptr},           {"warnings", warnings_in(finding)}, {"statement", nullptr}};
  if (finding.statement) {
    json["key"] = finding.key;
    json["statement"] = TRY(parse_json(to_payload(*finding.statement)));
  }
  return json;
}

std::string finding_as_text(const proof::Finding& finding) {
  auto text = concat(finding.fault.empty() ? "ok      " : "FAIL    ", finding.commit.substr(0, 12), ' ',
                     printable(finding.title));
  if (finding.statement)
    text += printable(concat(" (lane ", finding.statement->lane, ", key ", finding.key, ')'));
  auto notes = warnings_in(finding);
  if (!finding.fault.empty()) notes.insert(notes.begin(), finding.fault);
  for (const auto& note : notes) text += "\n          " + printable(note);
  return text + '\n';
}

Result<int> verify_range(const Arguments& arguments) {
  const auto revisions = arguments.all("RANGE");
  if (revisions.empty())
    return fail("no commits to check; give a range, as in: lane verify main.. --key FILE");
  const auto required = TRY(requirements_in(arguments));
  const auto keys = TRY(proof::PublicKeys::load(arguments.all("--key")));
  const auto findings =
      TRY(proof::verify(TRY(proof::Clone::around(TRY(current_folder()))), revisions, keys, required));
  const auto uncovered =
      std::ranges::count_if(findings, [](const proof::Finding& one) { return !one.fault.empty(); });
  // An empty range is most often a mistake in a script, which would otherwise pass for ever.
  const bool passed = !findings.empty() && uncovered == 0;
  if (arguments.has("--json")) {
    Json json{{"version", 1}, {"passed", passed}, {"required", required}, {"commits", Json::array()}};
    for (const auto& finding : findings) json["commits"].push_back(TRY(finding_as_json(finding)));
    print(to_json_text(json, 2) + '\n');
  } else {
    for (const auto& finding : findings) print(finding_as_text(finding));
    const auto all = count_of(findings.size(), "commit");
    print(passed             ? concat("PASS: ", all, " covered\n")
          : findings.empty() ? concat("FAIL: there is no commit in ", printable(join(revisions, " ")), '\n')
                             : concat("FAIL: ", uncovered, " of ", all, " not covered\n"));
  }
  return passed ? 0 : kNotCovered;
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "Check that every commit in a range has a signed proof that it passed the gate",
          .example = "lane verify main.. --key operator.pub --require network,tests",
          .options = {{"RANGE", "", "The commits, as for git rev-list", Count::kMany},
                      {"--key", "FILE", "A public key, in PEM, whose proofs count", Count::kMany},
                      {"--require", "NAMES",
                       "Protections and rows of the gate that must have held, with commas", Count::kMany},
                      kJsonFlag},
          .run = verify_range};
}

}  // namespace lanekeep::cli
