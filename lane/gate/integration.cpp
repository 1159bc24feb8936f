#include "lane/gate/integration.hpp"

#include <algorithm>
#include <set>

#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "lane/gate/trees.hpp"
#include "lane/gate/trial.hpp"
#include "lane/record/history.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::gate {
namespace {

constexpr Condition kIncluded{"commits", "every lane's commit is in the candidate"};
constexpr Condition kIntegrationTests{"tests", "the integration tests pass"};
constexpr Condition kMigrations{"migrations", "migrations leave no diff"};
constexpr Condition kGenerated{"generated", "generated files leave no diff"};
constexpr Condition kDocs{"docs", "docs are updated, or not needed"};
constexpr Condition kRollback{"rollback", "a rollback is stated where needed"};
constexpr Condition kVerified{"verification", "a verification record exists"};

struct Member {
  run::Task task;
  std::vector<record::Commit> commits;
};

enum class Diff { kHarmless, kForbidden };

class IntegrationGate {
 public:
  IntegrationGate(registry::Registry& registry, const Proposal& proposal, const Git& git,
                  std::vector<Member> members, std::string commit)
      : registry_(registry),
        proposal_(proposal),
        git_(git),
        members_(std::move(members)),
        commit_(std::move(commit)) {}

  Checklist check() {
    Checklist list;
    if (list.add(kIncluded, all_included())) {
      add_declared(list, kIntegrationTests, Diff::kHarmless, [&](const policy::Policy& policy) {
        auto tests = policy.tests;
        for (const auto* more : {&policy.integration.tests, &proposal_.tests})
          tests.insert(tests.end(), more->begin(), more->end());
        return tests;
      });
      add_declared(list, kMigrations, Diff::kForbidden,
                   [](const policy::Policy& policy) { return policy.integration.migrations; });
      add_declared(list, kGenerated, Diff::kForbidden,
                   [](const policy::Policy& policy) { return policy.integration.generated; });
      list.add(kDocs, docs_updated());
    } else {
      for (const auto& condition : {kIntegrationTests, kMigrations, kGenerated, kDocs}) list.skip(condition);
    }
    list.add(kRollback, rollback_stated());
    const bool shadow = proposal_.shadow || std::ranges::all_of(members_, [](const Member& member) {
                          return member.task.policy.integration.shadow;
                        });
    list.add(kVerified, verified(), shadow ? Status::kShadow : Status::kFail);
    return list;
  }

 private:
  Observation all_included() {
    for (const auto& [task, commits] : members_) {
      if (commits.empty())
        return fail(task.name, " has no commit; make it with `lane commit ", task.name, '`');
      for (const auto& event : commits) {
        const auto& id = event.commit;
        if (TRY(git_.holds(commit_, id))) continue;
        return fail("the commit ", abbreviated(id), " of ", task.name, " is not in ", proposal_.candidate,
                    "; bring it in with `git merge ", abbreviated(id), '`');
      }
    }
    return count_of(members_.size(), "lane");
  }

  using Declared = std::function<Strings(const policy::Policy&)>;

  void add_declared(Checklist& list, const Condition& condition, Diff diff, const Declared& declared) {
    const auto has_none = [&](const Member& member) { return declared(member.task.policy).empty(); };
    if (std::ranges::all_of(members_, has_none)) return list.add_not_run(condition, "none declared");
    list.add(condition, run_declared(diff, declared));
  }

  // A command that several lanes declare runs once, under the policy of the first.
  Observation run_declared(Diff diff, const Declared& declared) {
    std::set<std::string> seen;
    std::string warnings;
    for (const auto& [task, commits] : members_) {
      Strings commands;
      for (auto& command : declared(task.policy)) {
        if (seen.insert(command).second) commands.push_back(std::move(command));
      }
      if (commands.empty()) continue;
      TRY(interruption::check());
      const auto tried =
          TRY(run_trial(registry_, git_, TRY(registry_.find(task.name)), {commit_, commit_, commands}));
      if (!tried.warning.empty()) warnings += "; " + tried.warning;
      if (diff == Diff::kForbidden && !tried.changed.empty()) {
        return fail('`', join(commands, "`, `"), "` changed ", transfer::some_of(tried.changed),
                    "; run it, and commit the result");
      }
    }
    return count_of(seen.size(), "command") + " in a fresh lane" + warnings;
  }

  Observation docs_updated() {
    Strings globs, bases{"merge-base", "--octopus", commit_};
    bool from_nothing = false;
    for (const auto& [task, commits] : members_) {
      const auto& own = task.policy.integration.docs;
      globs.insert(globs.end(), own.begin(), own.end());
      bases.push_back(commits.front().parent);
      from_nothing = from_nothing || bases.back().empty();
    }
    if (globs.empty()) globs = {"doc", "docs", "**/README*", "**/*.md", "**/*.rst", "**/*.adoc"};
    auto changed = TRY(paths_between(git_, from_nothing ? "" : TRY(git_.line(bases)), commit_));
    std::erase_if(changed, [&](const std::string& path) { return !evidence::owns(globs, path); });
    if (!changed.empty()) return transfer::some_of(changed);
    if (!trim(proposal_.docs_not_needed).empty()) return "not needed: " + proposal_.docs_not_needed;
    return fail("nothing in ", join(globs, ", "),
                " has changed; update the docs, or add --docs-not-needed REASON");
  }

  Observation rollback_stated() {
    if (!trim(proposal_.rollback).empty()) return proposal_.rollback;
    for (const auto& [task, commits] : members_) {
      if (task.policy.consequential || !consequential_keys(task.policy).empty()) {
        return fail("the plan of ", task.name,
                    " is consequential; say how this would be undone, with --rollback TEXT");
      }
    }
    return "none is needed";
  }

  // A record that does not name the commit could be of any other.
  Observation verified() {
    const auto& file = proposal_.verification;
    if (file.empty())
      return fail("there is none; give one that names ", abbreviated(commit_), ", with --verification FILE");
    const auto text = TRY(read_file(file));
    auto plain = to_lower(text);
    std::erase(plain, '\0');  // UTF-16
    if (!contains(plain, commit_.substr(0, 7)))
      return fail(file, " does not name the candidate, ", abbreviated(commit_), "; verify that commit");
    return concat(file, ", sha256:", sha256_of(text));
  }

  registry::Registry& registry_;
  const Proposal& proposal_;
  const Git& git_;
  std::vector<Member> members_;
  std::string commit_;
};

}  // namespace

Result<Revision> find_revision(const registry::Registry& registry, const std::string& revision) {
  const auto repository = TRY(git::find_repository("."));
  const auto scratch = TRY(TempFolder::make(registry.state_folder() + "/gate-"));
  const auto git = TRY(Git::open(repository, {{repository.worktree}}, scratch.path()));
  const auto commit = TRY(git.commit_at(revision));
  if (commit.empty()) return fail("'", revision, "' names no commit in ", repository.worktree);
  const auto ref = TRY(git.line({"rev-parse", "--symbolic-full-name", revision}));
  return Revision{repository.common_folder, ref.starts_with("refs/") ? ref : commit, commit};
}

Result<Integration> check_integration(registry::Registry& registry, const Proposal& proposal) {
  Integration result{TRY(find_revision(registry, proposal.candidate))};
  const auto repository = TRY(git::find_repository("."));
  Reach reach{{repository.worktree}};
  std::vector<Member> members;
  Strings names;
  for (const auto& lane : proposal.lanes) {
    if (lane.repository != repository.common_folder)
      return fail(lane.name, " is a lane of another repository, at ", lane.worktree);
    if (std::ranges::count(names, lane.name) > 0) continue;
    names.push_back(lane.name);
    members.push_back(
        {TRY(run::stored_task(lane)), record::all<record::Commit>(TRY(record::history_of(lane)))});
    for (auto& folder : reach_of(members.back().task).folders) reach.folders.push_back(std::move(folder));
  }
  if (names.empty()) return fail("name the lanes that the candidate brings together; `lane list` shows them");
  const auto scratch = TRY(proposal.lanes.front().files().scratch("gate"));
  const auto git = TRY(Git::open(repository, std::move(reach), scratch.path()));
  const auto& commit = result.candidate.commit;
  result.checklist = IntegrationGate(registry, proposal, git, std::move(members), commit).check();
  TRY(interruption::check());

  TRY(
      registry.database().query("INSERT INTO integrations (repository, candidate, lanes, fault, rollback, "
                                "time) VALUES (?, ?, ?, ?, ?, ?)",
                                {repository.common_folder, commit, join(names, " "), result.checklist.fault(),
                                 proposal.rollback, timestamp()}));
  const record::Gate event{"integration", result.checklist.passed(), commit, names,
                           rows_of(result.checklist)};
  for (const auto& name : names) record::mention(registry, name, event, console::tell);
  return result;
}

Result<Clearance> require_integration(registry::Registry& registry, const std::string& repository,
                                      const std::string& commit) {
  const auto rows =
      TRY(registry.database().query("SELECT lanes, fault, rollback FROM integrations WHERE repository = ? "
                                    "AND candidate = ? ORDER BY id DESC LIMIT 1",
                                    {repository, commit}));
  if (rows.empty()) {
    return fail(abbreviated(commit),
                " has not been through the integration gate; run `lane gate integration LANE... --candidate ",
                abbreviated(commit), '`');
  }
  if (!rows[0][1].empty()) return fail(abbreviated(commit), " failed the integration gate: ", rows[0][1]);
  return Clearance{split(rows[0][0], ' '), rows[0][2]};
}

}  // namespace lanekeep::gate
