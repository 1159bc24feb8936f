// Writes the commit that `git commit` would, with git's plumbing: the same message, identity and signature.
#include <algorithm>
#include <array>

#include "common/host/digest.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/path.hpp"
#include "lane/gate/commit_gate.hpp"
#include "lane/gate/landing.hpp"
#include "lane/gate/trial.hpp"
#include "lane/record/history.hpp"
#include "lane/run/attempts.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::gate {
namespace {

// What git leaves in its folder while an operation waits for the operator.
constexpr auto kOperations =
    std::to_array<std::pair<const char*, const char*>>({{"MERGE_HEAD", "merge"},
                                                        {"CHERRY_PICK_HEAD", "cherry-pick"},
                                                        {"REVERT_HEAD", "revert"},
                                                        {"rebase-merge", "rebase"},
                                                        {"rebase-apply", "rebase"},
                                                        {"BISECT_LOG", "bisect"}});

// Those that `git add` and `git commit` run.
constexpr std::array kCommitHooks{"pre-commit",  "prepare-commit-msg",    "commit-msg",
                                  "post-commit", "reference-transaction", "post-index-change"};

// As commit.cleanup says for a message that is given with -m.
Result<std::string> cleaned(const Git& git, std::string_view message) {
  const auto mode = git.setting("commit.cleanup").value_or("default");
  const Strings modes{"default", "whitespace", "scissors", "strip", "verbatim"};
  if (std::ranges::count(modes, mode) == 0)
    return fail("git's commit.cleanup is '", mode, "'; set it to one of ", join(modes, ", "));
  std::string text(without_bom(message));
  if (mode == "verbatim") return text.ends_with('\n') ? text : text + '\n';
  Strings arguments{"stripspace"};
  // With "auto", git chooses a character that starts no line.
  if (mode == "strip" && to_lower(git.setting("core.commentchar").value_or("#")) != "auto")
    arguments.emplace_back("--strip-comments");
  text = TRY(git.output(arguments, {.input = text}));
  if (text.empty()) return fail("the message holds only comments, which git's commit.cleanup takes out");
  return text;
}

bool is_trailer(const std::string& line) {
  const auto colon = line.find(": ");
  return colon != std::string::npos && colon > 0 && line.find_first_of(" \t") == colon + 1;
}

std::string with_trailers(const std::string& text, const Candidate& candidate) {
  const auto gap = text.rfind("\n\n");
  const bool has_trailers =
      gap != std::string::npos && std::ranges::all_of(split(text.substr(gap), '\n'), is_trailer);
  return concat(text, has_trailers ? "" : "\n", "Lane-Run: ", candidate.lane.name,
                "\nLane-Patch: sha256:", candidate.patch_digest, '\n');
}

// The signer does not start in the work tree, so it is given the whole path of an SSH key.
Result<std::string> signing_flag(const Git& git) {
  const auto key = git.setting("user.signingkey").value_or("");
  if (git.setting("gpg.format") != "ssh" || key.empty() || key.starts_with("key::") ||
      key.starts_with("ssh-"))
    return "--gpg-sign";
  const auto path = TRY(git.path_setting("user.signingkey"));
  TRY(git.check_untouched(path, "git signs with the key "));
  return "--gpg-sign=" + path;
}

Result<std::string> write_commit(const Git& git, const CommitStep& step, const std::string& parent,
                                 const std::string& message) {
  Strings arguments{"commit-tree", step.tree};
  if (!parent.empty()) arguments.insert(arguments.end(), {"-p", parent});
  // commit-tree leaves this setting to its caller.
  const bool signs = git.is_on("commit.gpgsign", false);
  if (signs) arguments.push_back(TRY(signing_flag(git)));
  return git.line(arguments, {.input = message, .signs = signs, .author_date = step.author_date});
}

}  // namespace

Result<> check_undisturbed(registry::Registry& registry, const git::Repository& repository,
                           const Target& target) {
  for (const auto& other : TRY(registry.list(repository.common_folder))) {
    if (other.state != registry::State::kRunning || workspace::traits_of(other.place).is_copy) continue;
    // Where it cannot write git's folder, a new branch is only a note in its verdict.
    if (target.checked_out ? other.worktree == repository.worktree
                           : !run::git_was_held(other).value_or(false)) {
      return fail("the lane ", other.name,
                  " is running, and would be blamed for this commit; wait for it, or run `lane stop ",
                  other.name, '`');
    }
  }
  for (const auto& [mark, operation] : kOperations) {
    if (target.checked_out && path_exists(path_join(repository.git_folder, mark))) {
      return fail("a ", operation, " is under way in ", repository.worktree, "; finish or abort it first");
    }
  }
  return {};
}

Result<std::vector<Hook>> hooks_of_a_commit(const Git& git) {
  auto folder = TRY(git.path_setting("core.hookspath"));
  if (folder.empty()) folder = git.repository().common_folder + "/hooks";
  std::vector<Hook> hooks;
  for (const auto* event : kCommitHooks) {
    for (const auto& name : git::subsections(git.settings(), "hook")) {
      const auto key = concat("hook.", name);
      bool listens = false;
      for (const auto& [its_key, value] : git.settings()) {
        // An empty value forgets the events before it.
        if (its_key == key + ".event") listens = value == event || (listens && value != "");
      }
      if (listens && git.setting(key + ".command") && git.is_on(key + ".enabled", true))
        hooks.push_back({event, key + ".command"});
    }
    auto file = path_join(folder, event);
    if (::access(file.c_str(), X_OK) == 0) hooks.push_back({event, std::move(file)});
  }
  return hooks;
}

Result<std::optional<MadeCommit>> same_commit_before(const registry::Lane& lane, std::string_view message) {
  if (lane.fate != registry::Fate::kCommitted || !record::check_log(lane)) return std::nullopt;
  std::vector<record::GateRow> checks;
  MadeCommit made;
  for (const auto& [time, event] : TRY(record::history_of(lane))) {
    const auto* gate = std::get_if<record::Gate>(&event);
    if (gate != nullptr && gate->gate == "commit" && gate->passed) checks = gate->checks;
    if (const auto* commit = std::get_if<record::Commit>(&event)) made = {*commit, checks};
  }
  if (made.commit.message_digest != sha256_of(message)) return std::nullopt;
  const auto task = TRY(run::stored_task(lane));
  const auto scratch = TRY(lane.files().scratch("gate"));
  const auto git = TRY(Git::open(task.repository, reach_of(task), scratch.path()));
  if (!TRY(git.holds(made.commit.ref, made.commit.commit))) return std::nullopt;
  return std::optional(std::move(made));
}

Result<std::string> commit(registry::Registry& registry, const Candidate& candidate, std::string_view message,
                           const BeforeLanding& before_landing) {
  if (!candidate.git || !candidate.checklist.passed()) return fail("the gate has not been passed");
  const auto& git = *candidate.git;
  const auto written = [&]() -> Result<Landing> {
    auto id = candidate.target.parent;
    std::string text;
    Strings commits;
    for (const auto& step :
         candidate.steps.empty() ? std::vector<CommitStep>{{candidate.tree}} : candidate.steps) {
      // The lane's own git has cleaned its messages.
      text = step.message.value_or("");
      if (!step.message) {
        text =
            TRY(cleaned(git, trim(message).empty() ? concat("Uncommitted work of lane ", candidate.lane.name)
                                                   : std::string(message)));
      }
      text = with_trailers(text, candidate);
      id = TRY(write_commit(git, step, id, text));
      commits.push_back(id);
    }
    TRY(git.keep(id, candidate.target.parent));
    if (candidate.tidying.valid()) candidate.tidying.wait();  // The landing forks.
    TRY(interruption::check());
    if (before_landing) TRY(before_landing(commits));
    return Landing{std::move(id), text.substr(0, text.find('\n')), sha256_of(message)};
  }();
  if (!written)
    return tl::unexpected(Error{"nothing was committed: " + written.error().message, written.error().code});
  TRY(land(registry, candidate, *written));
  return written->commit;
}

}  // namespace lanekeep::gate
