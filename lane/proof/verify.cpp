#include "lane/proof/verify.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace lanekeep::proof {
namespace {

constexpr std::size_t kMostCommitsVerified = 100'000;
constexpr std::size_t kLongestCommit = std::size_t{1} << 20;
constexpr std::size_t kCommitsAtOnce = 100;
constexpr std::size_t kLongestTitle = 72;

struct Listed {
  std::string commit;
  Strings parents;  // As far as git followed them.
};

Result<std::vector<Listed>> commits_in(const Clone& clone, const Strings& revisions) {
  Strings arguments{"rev-list", "--parents", "--topo-order",
                    concat("--max-count=", kMostCommitsVerified + 1)};
  for (const auto& revision : revisions) {
    if (revision.empty() || revision.starts_with('-'))
      return fail("'", revision, "' is not a range; give one such as main..HEAD");
    arguments.push_back(revision);
  }
  arguments.emplace_back("--");
  const auto listing = clone.output(arguments);
  if (!listing) return fail("cannot list ", join(revisions, " "), ": ", listing.error().message);
  std::vector<Listed> commits;
  for (const auto& line : split(*listing, '\n')) {
    const auto ids = split(line, ' ');
    commits.push_back({ids.at(0), {ids.begin() + 1, ids.end()}});
  }
  if (commits.size() > kMostCommitsVerified)
    return fail("the range has more than ", kMostCommitsVerified, " commits; check it in parts");
  std::ranges::reverse(commits);
  return commits;
}

std::string title_in(std::string_view object) {
  const auto message = trim(object.substr(std::min(object.find("\n\n"), object.size())));
  return std::string(message.substr(0, std::min(message.find('\n'), kLongestTitle)));
}

class Verifier {
 public:
  Verifier(const Clone& clone, const PublicKeys& keys, const Strings& required, const Notes& notes,
           const std::vector<Listed>& range)
      : clone_(clone), keys_(keys), required_(required), notes_(notes) {
    for (const auto& listed : range) range_.insert(listed.commit);
  }

  // A few calls of git and one of the signer serve all of `commits`.
  Result<> check(std::span<const Listed> commits, std::vector<Finding>& findings) const {
    Strings ids, blobs;
    for (const auto& [commit, parents] : commits) {
      ids.push_back(commit);
      if (notes_.by_commit.contains(commit)) blobs.push_back(notes_.by_commit.at(commit).blob);
    }
    const auto objects = TRY(clone_.read(ids, kLongestCommit));
    const auto notes = TRY(clone_.read(blobs, kLongestNote));
    auto note = notes.begin();
    std::vector<Envelope> envelopes;
    std::vector<std::pair<std::size_t, Subject>> owners;  // For each envelope: its finding, and its commit.
    for (std::size_t i = 0; i < commits.size(); ++i) {
      const auto& object = objects[i];
      auto& finding = findings.emplace_back(Finding{ids[i], title_in(object.value_or(""))});
      auto found = envelopes_for(commits[i], object, notes_.by_commit.contains(ids[i]) ? &*note++ : nullptr);
      finding.fault =
          found ? "its proof is signed by none of these keys, or has been altered" : found.error().message;
      if (!found) continue;
      for (auto& envelope : *found) {
        envelopes.push_back(std::move(envelope));
        owners.emplace_back(findings.size() - 1, subject_of(ids[i], *object));
      }
    }
    const auto signers = TRY(keys_.signers_of(envelopes));
    for (std::size_t i = 0; i < envelopes.size(); ++i) {
      if (const auto& key = signers[i])
        weigh(envelopes[i].payload, *key, owners[i].second, findings[owners[i].first]);
    }
    return {};
  }

 private:
  [[nodiscard]] Result<std::vector<Envelope>> envelopes_for(const Listed& listed,
                                                            const Result<std::string>& object,
                                                            const Result<std::string>* note) const {
    if (!object) return fail("it ", object.error().message);
    if (parents_in(*object) != listed.parents)
      return fail(
          "this clone is shallow or grafted here, so the range may lack commits; run `git fetch "
          "--unshallow`");
    if (notes_.tip.empty())
      return fail("this clone has no proofs; fetch them with `git fetch origin ", kNotesRef, ':', kNotesRef,
                  '`');
    if (note == nullptr) {
      return fail(listed.parents.size() > 1           ? "it is a merge, which no lane made"
                  : contains(*object, "\nLane-Run: ") ? "it has no proof: it was committed without --attest, "
                                                        "was rewritten since, or its note was not pushed"
                                                      : "it has no proof");
    }
    if (!*note) return fail("its note ", note->error().message);
    std::vector<Envelope> envelopes;
    Error why{"its note is empty"};
    for (auto& line : TRY(envelopes_in(**note))) {
      if (line) {
        envelopes.push_back(std::move(*line));
      } else {
        why = line.error();
      }
    }
    if (envelopes.empty()) return tl::unexpected(why);
    return envelopes;
  }

  // One good proof covers a commit, whatever else is in its note.
  void weigh(const std::string& payload, const std::string& key, const Subject& subject,
             Finding& finding) const {
    if (finding.fault.empty()) return;
    auto statement = parse_statement(payload);
    if (statement && statement->subject != subject) {
      statement = fail("its proof is of another commit, ", statement->subject.commit.substr(0, 12),
                       "; a rebase, a squash or an amendment makes a new one, which was never checked");
    }
    if (!statement) {
      if (!finding.statement) finding.fault = statement.error().message;
      return;
    }
    const auto met = meets_requirements(*statement);
    finding.fault = met ? "" : met.error().message;
    finding.statement = std::move(*statement);
    finding.key = key;
  }

  [[nodiscard]] Result<> meets_requirements(const Statement& statement) const {
    for (const auto& name : required_) {
      TRY(check_requirement(statement, name));
      if (name.ends_with("tests") && !range_.contains(statement.tested_commit)) {
        return fail(name, " is required, but they ran on a later commit, ",
                    statement.tested_commit.substr(0, 12), ", which is not in the range");
      }
    }
    return {};
  }

  const Clone& clone_;
  const PublicKeys& keys_;
  const Strings& required_;
  const Notes& notes_;
  std::set<std::string> range_;
};

}  // namespace

Result<std::vector<Finding>> verify(const Clone& clone, const Strings& revisions, const PublicKeys& keys,
                                    const Strings& required) {
  const auto range = TRY(commits_in(clone, revisions));
  const auto notes = TRY(list_notes(clone));
  const Verifier verifier(clone, keys, required, notes, range);
  std::vector<Finding> findings;
  for (std::size_t start = 0; start < range.size(); start += kCommitsAtOnce)
    TRY(verifier.check(std::span(range).subspan(start, std::min(kCommitsAtOnce, range.size() - start)),
                       findings));
  return findings;
}

}  // namespace lanekeep::proof
