#include "lane/gate/attestation.hpp"

#include <algorithm>
#include <set>

#include "common/host/digest.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "envscrub/redactor.hpp"
#include "lane/gate/artifacts.hpp"
#include "lane/gate/trees.hpp"
#include "lane/gate/trial.hpp"
#include "lane/machine/local/local.hpp"
#include "lane/proof/verify.hpp"
#include "lane/record/history.hpp"
#include "lane/run/stored_task.hpp"

namespace lanekeep::gate {
namespace {

constexpr int kTriesToStoreNotes = 5;
constexpr std::size_t kLongestStatedText = 2000;
constexpr std::size_t kMostStatedItems = 100;

// A protection counts only as far as it held in every run that went into this work.
std::map<std::string, std::string> weakest_contract(const std::vector<record::Start>& runs) {
  std::map<std::string, std::string> weakest;
  for (const auto& protection : runs.back().contract) {
    auto status = protection.status;
    for (const auto& run : runs) {
      const auto same = std::ranges::find(run.contract, protection.name, &wire::Protection::name);
      status = std::max(status, same == run.contract.end() ? wire::Status::kOff : same->status);
    }
    weakest[protection.name] = to_text(status);
  }
  return weakest;
}

// Makes text fit to publish.
class Censor {
 public:
  static Result<Censor> make(const registry::Lane& lane, const run::Task& task) {
    auto folders = reach_of(task).folders;
    folders.insert(folders.end(), task.policy.boundary.read.begin(), task.policy.boundary.read.end());
    folders.insert(folders.end(), {lane.folder, lane.run_folder, lane.repository, variable("HOME")});
    return Censor(TRY(envscrub::Redactor::make({secrets_of_the_operator(), task.policy.redact})),
                  std::move(folders));
  }

  std::string operator()(const std::string& text) {
    auto fit = proof::without_local_paths(redactor_.redact(text), folders_);
    return fit.size() > kLongestStatedText ? fit.substr(0, kLongestStatedText) + "..." : fit;
  }

  Strings operator()(const Strings& texts) {
    Strings fit;
    for (const auto& text : texts) {
      if (fit.size() < kMostStatedItems) fit.push_back((*this)(text));
    }
    if (fit.size() < texts.size()) fit.push_back(concat("and ", texts.size() - fit.size(), " more"));
    return fit;
  }

 private:
  Censor(envscrub::Redactor redactor, Strings folders)
      : redactor_(std::move(redactor)), folders_(std::move(folders)) {}

  envscrub::Redactor redactor_;
  Strings folders_;
};

// All but its commits. The audit log's last hash then covers the gate's own result.
Result<proof::Statement> statement_about(registry::Registry& registry, const Candidate& candidate) {
  const auto lane = TRY(registry.find(candidate.lane.name));
  if (lane.ended != candidate.lane.ended) return fail(lane.name, " changed while the gate ran; try again");
  const auto history = TRY(record::history_of(lane));
  const auto runs = record::all<record::Start>(history);
  if (runs.empty() || lane.audit_length <= candidate.lane.audit_length)
    return fail("the audit log of ", lane.name,
                " lacks its start or the gate's result, so there is nothing to sign");
  const auto task = TRY(run::stored_task(lane));
  auto censor = TRY(Censor::make(lane, task));
  std::set<std::string> reached;
  for (const auto& connection : record::all<record::Connection>(history)) {
    if (connection.allowed) reached.insert(connection.to);
  }
  for (const auto& use : record::all<record::KeyUse>(history)) reached.insert(use.to);
  reached.erase("");
  const auto verdict = record::latest<record::Verdict>(history);
  proof::Statement statement{.lane = lane.name,
                             .release = std::string(version()),
                             .machine = runs.back().machine,
                             .policy_digest = sha256_of(to_text(TRY(run::stored_policy(lane)))),
                             .own = censor(lane.owned),
                             .tests = censor(task.policy.tests),
                             .test_files = censor(task.policy.test_files),
                             .contract = weakest_contract(runs),
                             .reached = censor(Strings(reached.begin(), reached.end())),
                             .verdict = verdict.code,
                             .summary = censor(verdict.summary),
                             .patch_digest = candidate.patch_digest,
                             .audit_head = lane.audit_head,
                             .audit_length = lane.audit_length};
  for (const auto& row : rows_of(candidate.checklist))
    statement.gate.push_back(
        {row.id, row.status, row.ran, contains(row.detail, "WARNING:"), censor(row.detail)});
  return statement;
}

// As `git notes append`, but for many commits at once, and only if the ref has not moved meanwhile.
Result<> add_notes(const Git& git, const proof::Clone& clone, const Strings& commits,
                   const std::vector<proof::Envelope>& envelopes) {
  const auto notes = TRY(proof::list_notes(clone));
  Strings entries;
  for (std::size_t i = 0; i < commits.size(); ++i) {
    auto path = concat(commits[i].substr(0, 2), '/', commits[i].substr(2));
    auto text = to_line(envelopes.at(i));
    if (const auto earlier = notes.by_commit.find(commits[i]); earlier != notes.by_commit.end()) {
      path = earlier->second.path;
      text += TRY(clone.read({earlier->second.blob}, proof::kLongestNote)).at(0).value_or("");
    }
    if (const auto readable = proof::envelopes_in(text); !readable)
      return fail("the proof of ", abbreviated(commits[i]), " would be refused: ", readable.error().message);
    const auto blob = TRY(git.line({"hash-object", "-w", "--stdin", "--no-filters"}, {.input = text}));
    entries.push_back(concat("100644 ", blob, '\t', path));
  }
  const auto index = TRY(index_of(git, notes.tip));
  TRY(git.output({"update-index", "-z", "--index-info"}, {.input = terminated(entries), .index = index}));
  Strings arguments{"commit-tree", "-m", "Notes added by 'lane commit'",
                    TRY(git.line({"write-tree"}, {.index = index}))};
  if (!notes.tip.empty()) arguments.insert(arguments.end(), {"-p", notes.tip});
  const auto tip = TRY(git.line(arguments));
  TRY(git.keep(tip, notes.tip));
  TRY(git.output({"update-ref", "-m", "lane commit", proof::kNotesRef, tip, notes.tip},
                 {.quarantined = false}));
  return {};
}

}  // namespace

Result<proof::PrivateKey> key_for_attesting(const registry::Lane& lane, const std::string& path) {
  const auto task = TRY(run::stored_task(lane));
  auto key = TRY(proof::PrivateKey::load(path));
  const auto file = real_path(path);
  if (!file) return key;  // It was read from a pipe.
  auto given = reach_of(task).folders;
  given.push_back(task.repository.common_folder);
  for (const auto& shown : task.policy.boundary.read) given.push_back(resolve_path(shown).value_or(shown));
  // The guard also shows the system's folders. Where there is none to ask, as on a Mac, lanes see only a
  // VM's.
  const auto seen = machine::explain_local_path(task.policy.boundary, *file);
  if (git::leads_into(*file, given) || (seen && seen->access == "read")) {
    return fail("a lane can read ", path,
                ", and so could sign for itself; make a new key where no lane can see it, as under ~/.ssh");
  }
  return key;
}

Result<> attest(registry::Registry& registry, const Candidate& candidate, const proof::PrivateKey& key,
                const Strings& commits) {
  const auto& git = candidate.git.value();
  auto statement = TRY(statement_about(registry, candidate));
  statement.tested_commit = commits.back();
  Strings payloads;
  for (const auto& commit : commits) {
    statement.subject = proof::subject_of(commit, TRY(git.output({"cat-file", "commit", commit})));
    payloads.push_back(to_payload(statement));
  }
  const auto envelopes = TRY(key.sign(payloads));
  TRY(check_undisturbed(registry, git.repository(), candidate.target));
  TRY(check_undisturbed(registry, git.repository(), {.ref = proof::kNotesRef, .checked_out = false}));
  const auto clone = TRY(proof::Clone::of(git.repository(), git.reach().folders));
  // Another lane may be committed at the same time.
  auto added = add_notes(git, clone, commits, envelopes);
  for (int tries = 1; !added && tries < kTriesToStoreNotes; ++tries)
    added = add_notes(git, clone, commits, envelopes);
  if (!added) return fail("the proof could not be stored: ", added.error().message);
  return {};
}

Result<> check_attested(const registry::Lane& lane, const proof::PrivateKey& key, const std::string& commit) {
  const auto task = TRY(run::stored_task(lane));
  const auto clone = TRY(proof::Clone::of(task.repository, reach_of(task).folders));
  const auto findings = TRY(proof::verify(clone, {commit + "^!"}, key.public_half(), {}));
  if (findings.size() == 1 && findings.front().fault.empty()) return {};
  return fail(lane.name, " is already ", lane.note,
              ", with no proof by this key; a proof is made only together with its commit");
}

}  // namespace lanekeep::gate
