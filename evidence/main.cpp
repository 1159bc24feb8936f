// lane-evidence
#include <algorithm>
#include <csignal>

#include "common/host/debug_log.hpp"
#include "common/sys/file.hpp"
#include "common/sys/output.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/command_line.hpp"
#include "evidence/guard_log.hpp"
#include "evidence/tree/capture.hpp"
#include "evidence/tree/compare.hpp"
#include "evidence/tree/stored.hpp"

namespace lanekeep::evidence {
namespace {

// Never one further up: a lane that removed its `.git` must not be judged by the repository around it.
Result<git::Repository> repository_rooted_at(const std::string& worktree) {
  auto repository = TRY(git::find_repository(worktree));
  if (repository.worktree == TRY(real_path(worktree))) return repository;
  return fail(worktree, " is not the root of a work tree; did you mean ", repository.worktree, '?');
}

// `snapshot . > before.json` changes a file in the work tree, and that is not the lane's doing.
void leave_out_snapshot_file(const std::string& file, const std::string& worktree, Findings& findings) {
  const auto path = path_join(real_path(parent_of(file)).value_or(""), name_of(file));
  if (!is_within(path, worktree)) return;
  const auto is_it = [&](const Change& change) {
    return change.kind != ChangeKind::kRenamed && path_join(worktree, change.path) == path;
  };
  std::erase_if(findings.changes, is_it);
  std::erase_if(findings.ignored, is_it);
  findings.notes.emplace_back(
      "WARNING: the snapshot lies in the work tree, where the lane could rewrite it; keep it elsewhere");
}

Result<Findings> find_changes(const Request& request) {
  if (request.before.empty()) {
    return compare_with_index(TRY(repository_rooted_at(request.worktree)), request.before_state,
                              request.options);
  }
  const auto before = TRY(read_snapshot_json(request.before));
  const auto worktree = TRY(real_path(request.worktree));
  if (before.worktree() != worktree) {
    return fail(request.before, " is a snapshot of ", before.worktree(), ", not of ", worktree,
                "; give the right one");
  }
  auto findings = TRY(compare_worktree(before, request.options));
  leave_out_snapshot_file(request.before, worktree, findings);
  return findings;
}

Result<int> run_check(const Request& request) {
  const auto refusals = request.guard_log.empty() ? RefusalTally{} : TRY(read_guard_log(request.guard_log));
  const auto findings = TRY(find_changes(request));
  const auto verdict = judge(findings, refusals, request.terms);
  auto text = verdict.summary + "\n";
  for (const auto& note : verdict.notes) text += note + "\n";
  const bool passed = verdict.code == VerdictCode::kPass;
  if (request.json) {
    print(to_json_text(encode(verdict, findings)) + "\n");
  } else if (passed) {
    print(text);
  }
  if (!passed) print_error(text);
  return static_cast<int>(verdict.code);
}

Result<int> run_overlap(const Request& request) {
  const auto found = TRY(overlap(request.globs, request.with));
  if (request.json) {
    Json json{{"version", 1}, {"overlap", found.has_value()}};
    if (found) json.update({{"path", found->path}, {"globs", Strings{found->left, found->right}}});
    print(to_json_text(json) + "\n");
  } else if (found) {
    print(printable(concat("OVERLAP: ", shell_quote(found->left), " and ", shell_quote(found->right),
                           " both reach ", found->path)) +
          "\n");
  } else {
    print("DISJOINT: no path matches both sides\n");
  }
  return found ? 1 : 0;
}

Result<int> run_request(const Strings& words) try {
  const auto request = TRY(parse_request(words));
  switch (request.action) {
    case Request::Action::kCheck:
      return run_check(request);
    case Request::Action::kOverlap:
      return run_overlap(request);
    case Request::Action::kSnapshot: {
      const auto repository = TRY(repository_rooted_at(request.worktree));
      const auto snapshot =
          TRY(capture_snapshot(repository, {.enter_ignored = request.options.enter_ignored}));
      const auto written = write_snapshot_json(snapshot, STDOUT_FILENO);
      if (!written && written.error().code != EPIPE) return tl::unexpected(written.error());
      break;
    }
    case Request::Action::kPrint:
      print(request.text);
      break;
  }
  return 0;
} catch (const std::exception& error) {
  return fail("the check could not be finished: ", error.what());
}

}  // namespace
}  // namespace lanekeep::evidence

int main(int argc, char** argv) {
  using namespace lanekeep;
  std::signal(SIGPIPE, SIG_IGN);  // The exit status is the verdict, whether or not anyone reads on.
  const Strings words(argv + 1, argv + argc);
  const auto status =
      debug::start_log("lane-evidence").and_then([&] { return evidence::run_request(words); });
  if (status)
    return exit_status_after_output("lane-evidence", *status,
                                    static_cast<int>(evidence::VerdictCode::kError));
  const auto reason = printable(status.error().message);
  const evidence::Verdict verdict{.summary = "ERROR: " + reason, .reasons = {reason}};
  if (std::find(words.begin(), words.end(), "--json") != words.end())
    print(to_json_text(encode(verdict, {})) + "\n");
  print_error(verdict.summary + "\n");
  return static_cast<int>(verdict.code);
}
